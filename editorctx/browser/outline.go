package browser

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

const (
	maxFrames = 10
	maxIndent = 16
)

// A node is a part of the accessibility tree, which holds what rendered and leaves out what is hidden.
type node struct {
	ID         string   `json:"nodeId"`
	Children   []string `json:"childIds"`
	Ignored    bool     `json:"ignored"`
	Role       fact     `json:"role"`
	Name       fact     `json:"name"`
	Value      fact     `json:"value"`
	Properties []struct {
		Name  string `json:"name"`
		Value fact   `json:"value"`
	} `json:"properties"`
}

type fact struct {
	Value any `json:"value"`
}

func (f fact) String() string {
	if f.Value == nil {
		return ""
	}
	return fmt.Sprint(f.Value)
}

// An item is a line of the outline: an element with a label, or text.
type item struct {
	label, text string
	inline      bool // text that runs on into its neighbours
	children    []item
}

type frameTree struct {
	Frame    frame       `json:"frame"`
	Children []frameTree `json:"childFrames"`
}

// Outline returns what has rendered as indented lines, from the start-th on.
func (p *Page) Outline(ctx context.Context, start int) (string, error) {
	if err := p.usable(); err != nil {
		return "", err
	}
	frames, err := call[struct {
		Root frameTree `json:"frameTree"`
	}](ctx, p.session, "Page.getFrameTree", nil)
	if err != nil {
		return "", err
	}
	var lines []string
	for i, queue := 0, []frameTree{frames.Root}; i < min(len(queue), maxFrames); i++ {
		tree, err := call[struct {
			Nodes []node `json:"nodes"`
		}](ctx, p.session, "Accessibility.getFullAXTree", object{"frameId": queue[i].Frame.ID})
		if err != nil && i == 0 { // An inner frame may have gone meanwhile.
			return "", err
		}
		items := outline(tree.Nodes)
		if i > 0 {
			items = []item{{label: "frame " + shorten(queue[i].Frame.URL, maxURL), children: items}}
		}
		lines, queue = appendLines(lines, items, 0), append(queue, queue[i].Children...)
	}
	if len(lines) == 0 {
		lines = []string{"Nothing has rendered; read_browser_console may say why."}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return excerpt(fmt.Sprintf("%s\nViewport: %dx%d", p.heading(), p.scene.Size.Width, p.scene.Size.Height), lines, start)
}

// Screenshot returns the viewport as a JPEG, in base64.
func (p *Page) Screenshot(ctx context.Context) (string, error) {
	shot, err := call[struct {
		Data string `json:"data"`
	}](ctx, p.session, "Page.captureScreenshot", object{"format": "jpeg", "quality": 80})
	return shot.Data, err
}

// outline condenses one frame's tree, whose root comes first.
func outline(nodes []node) []item {
	if len(nodes) == 0 {
		return nil
	}
	byID := make(map[string]*node, len(nodes))
	for i := range nodes {
		byID[nodes[i].ID] = &nodes[i]
	}
	var visit func(id string) []item
	visit = func(id string) []item {
		n := byID[id]
		if n == nil {
			return nil
		}
		delete(byID, id)
		var children []item
		for _, child := range n.Children {
			children = append(children, visit(child)...)
		}
		return n.condense(children)
	}
	return visit(nodes[0].ID)
}

func (n *node) condense(children []item) []item {
	role, name := n.Role.String(), squeeze(n.Name.String())
	if n.Ignored {
		return children
	}
	switch role {
	case "StaticText", "LineBreak":
		return []item{{text: n.Name.String(), inline: true}}
	case "InlineTextBox", "ListMarker":
		return nil
	case "none", "strong", "emphasis", "code", "mark", "time", "subscript", "superscript", "Abbr":
		return children
	}

	children = joinText(children)
	switch role {
	case "RootWebArea":
		if name != "" {
			children = slices.Insert(children, 0, item{label: "title", text: name})
		}
		return children
	case "LayoutTable", "LayoutTableRow", "LayoutTableCell":
		return children
	case "generic", "paragraph", "LabelText", "rowgroup", "MenuListPopup":
		if name == "" {
			return children
		}
	case "cell", "columnheader", "rowheader":
		if len(children) == 0 || isText(children) {
			return []item{{label: "cell", text: name}}
		}
		name = ""
	case "row":
		if cells, ok := plainCells(children); ok {
			return []item{{label: role, text: strings.Join(cells, " | ")}}
		}
	}

	it := item{label: n.label(role, name), children: children}
	if isText(children) {
		it.children = nil
		if text := children[0].text; text != name && text != squeeze(n.Value.String()) {
			it.text = text
		}
	}
	return []item{it}
}

func (n *node) label(role, name string) string {
	words := []string{strings.ToLower(role)}
	if name != "" {
		words = append(words, fmt.Sprintf("%q", shorten(name, maxURL)))
	}
	if value := n.Value.String(); value != "" {
		words = append(words, fmt.Sprintf("value=%q", shorten(value, maxURL)))
	}
	for _, property := range n.Properties {
		switch value := property.Value.String(); {
		case property.Name == "url" && role == "link", property.Name == "level" && role == "heading":
			words = append(words, property.Name+"="+shorten(value, maxURL))
		case value == "true" && slices.Contains([]string{"checked", "disabled", "expanded", "focused", "invalid", "pressed", "selected"}, property.Name):
			words = append(words, property.Name)
		}
	}
	return strings.Join(words, " ")
}

// joinText ends a block: each run of inline text in it becomes one line.
func joinText(items []item) (joined []item) {
	var run strings.Builder
	flush := func() {
		if text := squeeze(run.String()); text != "" {
			joined = append(joined, item{text: text})
		}
		run.Reset()
	}
	for _, it := range items {
		if it.inline {
			run.WriteString(it.text)
			continue
		}
		flush()
		joined = append(joined, it)
	}
	flush()
	return joined
}

func isText(items []item) bool {
	return len(items) == 1 && items[0].label == ""
}

func plainCells(items []item) (cells []string, ok bool) {
	for _, it := range items {
		if it.label != "cell" || it.children != nil {
			return nil, false
		}
		cells = append(cells, it.text)
	}
	return cells, true
}

func squeeze(s string) string {
	return strings.Join(strings.Fields(s), " ")
}

// appendLines writes items out. Long text goes on over several lines, so that all of it can be paged through.
func appendLines(lines []string, items []item, depth int) []string {
	indent := strings.Repeat(" ", min(depth, maxIndent))
	for _, it := range items {
		line := it.label + it.text
		if it.label != "" && it.text != "" {
			line = it.label + ": " + it.text
		}
		for part := range slices.Chunk([]rune(line), maxEntry) {
			lines = append(lines, indent+string(part))
		}
		lines = appendLines(lines, it.children, depth+1)
	}
	return lines
}
