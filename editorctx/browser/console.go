package browser

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	maxEntries  = 1000
	maxRequests = 10_000 // in flight
)

// A console records what a page has logged, thrown and failed to fetch since it loaded.
type console struct {
	entries  []entry
	dropped  int
	requests map[string]request
}

type entry struct {
	level, text string
	repeats     int
	loader      string // set for a failed request
}

type request struct {
	name, loader string
}

// A requestEvent has the fields that are read from the events of the Network and Fetch domains.
type requestEvent struct {
	RequestID string `json:"requestId"`
	Loader    string `json:"loaderId"`
	Request   struct {
		Method string `json:"method"`
		URL    string `json:"url"`
	} `json:"request"`
	Response struct {
		Status int `json:"status"`
	} `json:"response"`
	Error    string `json:"errorText"`
	Blocked  string `json:"blockedReason"`
	Canceled bool   `json:"canceled"`
}

// A location is a place in a script, counted from 0.
type location struct {
	URL    string `json:"url"`
	Line   int    `json:"lineNumber"`
	Column int    `json:"columnNumber"`
}

func (l location) suffix() string {
	if l.URL == "" {
		return ""
	}
	return fmt.Sprintf(" (%s:%d:%d)", shorten(l.URL, maxURL), l.Line+1, l.Column+1)
}

// A logEvent has the fields that are read from the events of the Runtime and Log domains.
type logEvent struct {
	Type  string  `json:"type"`
	Args  []value `json:"args"`
	Stack struct {
		Frames []location `json:"callFrames"`
	} `json:"stackTrace"`
	Thrown struct {
		location
		Text  string `json:"text"`
		Value *value `json:"exception"`
	} `json:"exceptionDetails"`
	Entry struct {
		Source string `json:"source"`
		Level  string `json:"level"`
		Text   string `json:"text"`
	} `json:"entry"`
}

// restart forgets the previous document. The request for the new one came before it, and may have failed.
func (c *console) restart(loader string) {
	c.entries, c.dropped = slices.DeleteFunc(c.entries, func(e entry) bool { return e.loader != loader }), 0
	for id, r := range c.requests {
		if r.loader != loader {
			delete(c.requests, id)
		}
	}
}

func (c *console) handle(m message) {
	switch m.Method {
	case "Runtime.consoleAPICalled":
		event, _ := decode[logEvent](m.Params)
		c.logged(event)
	case "Runtime.exceptionThrown":
		event, _ := decode[logEvent](m.Params)
		text := event.Thrown.Text
		if event.Thrown.Value != nil {
			text += " " + event.Thrown.Value.String()
		}
		if !strings.Contains(text, "\n    at ") {
			text += event.Thrown.suffix()
		}
		c.add(entry{level: "error", text: text})
	case "Log.entryAdded":
		// The browser's own remarks, such as on CORS. Failed requests are told better below.
		event, _ := decode[logEvent](m.Params)
		if e := event.Entry; e.Level != "verbose" && !strings.HasPrefix(e.Text, "Failed to load resource") {
			c.add(entry{level: e.Level, text: e.Text})
		}
	case "Network.requestWillBeSent", "Network.responseReceived", "Network.loadingFailed", "Network.loadingFinished":
		event, _ := decode[requestEvent](m.Params)
		c.requested(m.Method, event)
	}
}

func (c *console) logged(event logEvent) {
	e := entry{level: "log", text: format(event.Args)}
	switch event.Type {
	case "clear", "endGroup":
		return
	case "assert":
		e.level, e.text = "error", "Assertion failed: "+e.text
	case "error", "warning", "info", "debug":
		e.level = event.Type
	}
	if (e.level == "error" || e.level == "warning") && len(event.Stack.Frames) > 0 {
		e.text += event.Stack.Frames[0].suffix()
	}
	c.add(e)
}

func (c *console) requested(method string, event requestEvent) {
	r, known := c.requests[event.RequestID]
	failure := ""
	switch {
	case method == "Network.requestWillBeSent":
		if c.requests == nil {
			c.requests = map[string]request{}
		}
		// The browser asks for an icon by itself, and most pages have none.
		if len(c.requests) < maxRequests && !strings.HasSuffix(event.Request.URL, "/favicon.ico") {
			c.requests[event.RequestID] = request{event.Request.Method + " " + shorten(event.Request.URL, maxURL), event.Loader}
		}
		return
	case event.Response.Status >= 400:
		failure = fmt.Sprint("HTTP ", event.Response.Status)
	case method == "Network.responseReceived":
		return
	case !event.Canceled:
		failure = cmp.Or(event.Error, event.Blocked)
	}
	delete(c.requests, event.RequestID)
	if known && failure != "" {
		c.add(entry{level: "error", text: r.name + " failed: " + failure, loader: r.loader})
	}
}

func (c *console) add(e entry) {
	e.text = shorten(e.text, maxEntry)
	if n := len(c.entries); n > 0 {
		if last := &c.entries[n-1]; last.level == e.level && last.text == e.text && last.loader == e.loader {
			last.repeats++
			return
		}
	}
	if len(c.entries) == maxEntries {
		// A flood of messages must not push out the error that explains it.
		oldest := slices.IndexFunc(c.entries, func(e entry) bool { return e.level != "error" })
		if oldest < 0 {
			oldest = maxEntries / 2
		}
		c.entries = slices.Delete(c.entries, oldest, oldest+1)
		c.dropped++
	}
	c.entries = append(c.entries, e)
}

func (e entry) String() string {
	if e.repeats > 0 {
		return fmt.Sprintf("%s (%d times): %s", e.level, e.repeats+1, e.text)
	}
	return e.level + ": " + e.text
}

func (c *console) lines(errorsOnly bool) (lines []string) {
	for _, e := range c.entries {
		if !errorsOnly || e.level == "error" {
			lines = append(lines, e.String())
		}
	}
	return lines
}

func (c *console) tally() string {
	if len(c.entries) == 0 {
		return "The console is empty."
	}
	tally := fmt.Sprintf("Console entries: %d. Errors among them: %d.", len(c.entries), len(c.lines(true)))
	if c.dropped > 0 {
		tally += fmt.Sprintf(" Older ones dropped: %d.", c.dropped)
	}
	return tally
}

// summary has the first error, which usually causes the rest and saves the agent a call.
func (c *console) summary() string {
	if errors := c.lines(true); len(errors) > 0 {
		return c.tally() + " The first (read_browser_console has all):\n" + errors[0]
	}
	return c.tally()
}

// Console returns the page's messages, uncaught errors and failed requests, from the start-th on.
func (p *Page) Console(start int, errorsOnly bool) (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return excerpt(p.heading()+"\n"+p.console.tally(), p.console.lines(errorsOnly), start)
}
