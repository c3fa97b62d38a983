package tools

import (
	"context"
	"fmt"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"mullion/panes"
	"mullion/server/skills"
)

// Skills gives a pane its skills, as tools and as prompts.
type Skills struct {
	Shelf func(*panes.Pane) skills.Shelf
}

// AddSkills adds the tools that find and read skills.
func (s *Set) AddSkills(k Skills) {
	add(s, tool("list_skills", reads,
		"The user's skills: instructions for kinds of task, each with when to use it. If one fits your task, read it.",
		offsetArgument(),
	), k.list)
	add(s, tool("read_skill", reads, "A skill's instructions, to follow, or one of its other files.",
		mcp.WithString("name", mcp.Required()),
		mcp.WithString("file", mcp.Description("A path inside the skill")),
		offsetArgument(),
	), k.read)
}

func (k Skills) list(_ context.Context, c Caller, arguments struct {
	Offset int `json:"offset"`
},
) (string, error) {
	var out strings.Builder
	for _, skill := range k.Shelf(c.Pane).Visible() {
		if skill.Problem != "" {
			fmt.Fprintf(&out, "%s (%s) is broken; tell the user: %s\n", word(skill.Name), skill.Scope, word(skill.Problem))
		} else {
			fmt.Fprintf(&out, "%s (%s): %s\n", skill.Name, skill.Scope, skill.Description)
		}
	}
	return page(out.String(), arguments.Offset)
}

type skillArguments struct {
	Name   string `json:"name"`
	File   string `json:"file"`
	Offset int    `json:"offset"`
}

func (k Skills) read(_ context.Context, c Caller, arguments skillArguments) (string, error) {
	skill, err := k.Shelf(c.Pane).Get(arguments.Name)
	if err != nil {
		return "", err
	}
	text := instructionsOf(skill)
	if arguments.File != "" && arguments.File != skills.Manifest {
		if text, err = skill.ReadFile(arguments.File); err != nil {
			return "", err
		}
	}
	return page(text, arguments.Offset)
}

func instructionsOf(skill skills.Skill) string {
	text := fmt.Sprintf("Skill %s: %s\n", skill.Name, skill.Description)
	if files, more := skill.Files(); len(files) > 0 {
		if more {
			files = append(files, "and more")
		}
		text += fmt.Sprintf("Its other files are in %s, and read_skill takes one as file: %s\n", skill.Dir, strings.Join(files, ", "))
	}
	return text + "\n" + skill.Body
}

const requestArgument = "request"

// Prompts lists a pane's usable skills. CLIs offer them as slash commands.
func (k Skills) Prompts(pane *panes.Pane) []server.ServerPrompt {
	var prompts []server.ServerPrompt
	for _, skill := range k.Shelf(pane).Visible() {
		if skill.Problem != "" {
			continue
		}
		prompts = append(prompts, server.ServerPrompt{
			Prompt: mcp.NewPrompt(skill.Name, mcp.WithPromptDescription(skill.Description),
				mcp.WithArgument(requestArgument, mcp.ArgumentDescription("What to apply the skill to"))),
			Handler: func(_ context.Context, request mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
				return promptOf(skill, request.Params.Arguments), nil
			},
		})
	}
	return prompts
}

// promptOf is a skill as the user's message.
func promptOf(skill skills.Skill, arguments map[string]string) *mcp.GetPromptResult {
	// Claude Code passes only the request's first word, and shows its model the whole command.
	// So the request is quoted as a start, never put in place of $ARGUMENTS.
	if request := strings.TrimSpace(arguments[requestArgument]); request != "" {
		skill.Body += "\n\nApply this skill to all that the user typed after the command ($ARGUMENTS). It starts with: " + request
	}
	message := mcp.NewPromptMessage(mcp.RoleUser, mcp.NewTextContent(instructionsOf(skill)))
	return mcp.NewGetPromptResult(skill.Description, []mcp.PromptMessage{message})
}
