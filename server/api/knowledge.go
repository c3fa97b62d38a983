package api

import (
	"mullion/panes/git"
	"mullion/server/memory"
	"mullion/server/skills"
)

// A project's memory.
const (
	MemoryRecall   Request[RecallParams, Recalled] = "mullion/memory/recall"
	MemoryRemember Request[RememberParams, Memory] = "mullion/memory/remember"
	MemoryForget   Request[ForgetParams, Memory]   = "mullion/memory/forget"
	// MemoryFile makes the Markdown file if there is none yet, so that it can be opened.
	MemoryFile Request[Project, MemoryPath] = "mullion/memory/file"
)

// The skills of a project, or of one pane.
const (
	// SkillList includes hidden and broken skills.
	SkillList   Request[Project, []Skill]         = "mullion/skill/list"
	SkillRead   Request[SkillParams, SkillText]   = "mullion/skill/read"
	SkillAdd    Request[SkillAddParams, []Skill]  = "mullion/skill/add"
	SkillCreate Request[SkillCreateParams, Skill] = "mullion/skill/create"
	SkillRemove Request[SkillParams, None]        = "mullion/skill/remove"
	// SkillsEdited says that the user saved a SKILL.md, so that agents list their prompts again.
	SkillsEdited Notification[None] = "mullion/skill/edited"
)

const (
	// KnowledgeChanged follows a change to any memory or skill that went through the daemon.
	KnowledgeChanged Event[None] = "mullion/knowledge/changed"

	// ChangeList is the work in a pane's checkout since it left its base.
	ChangeList Request[PaneRef, Changes] = "mullion/changes/list"
	// ChangeBase is a changed file as it was.
	ChangeBase Request[BaseParams, FileData] = "mullion/changes/base"
)

type (
	Memory     = memory.Memory
	Skill      = skills.Skill
	SkillScope = skills.Scope
	Changes    = git.Changes
)

// A Project is named by one of its panes or folders. With neither, it is the caller's.
type Project struct {
	Pane string `json:"pane,omitzero"`
	Repo string `json:"repo,omitzero"`
}

// Named lets a handler find the project of any parameters that embed one.
func (p Project) Named() Project { return p }

// RecallParams ask for the best matches of a query or, without one, for the newest memories.
type RecallParams struct {
	Project
	Query string `json:"query,omitzero"`
	Limit int    `json:"limit"`
}

// Recalled has the first of Total matches.
type Recalled struct {
	Memories []Memory `json:"memories"`
	Total    int      `json:"total"`
}

type RememberParams struct {
	Project
	Text string `json:"text"`
}

type ForgetParams struct {
	Project
	ID string `json:"id"`
}

type MemoryPath struct {
	Path string `json:"path"`
}

// SkillParams name a skill. SkillRead takes no scope: it reads the one that agents get.
type SkillParams struct {
	Project
	Name  string     `json:"name"`
	Scope SkillScope `json:"scope,omitzero"`
}

// SkillText is a skill's instructions.
type SkillText struct {
	Text string `json:"text"`
}

type SkillAddParams struct {
	Project
	// Source is a folder or a git URL.
	Source string `json:"source"`
	// Name picks one of the source's skills. Without it, all are added.
	Name    string     `json:"name,omitzero"`
	Scope   SkillScope `json:"scope"`
	Replace bool       `json:"replace,omitzero"`
}

type SkillCreateParams struct {
	SkillParams
	Description string `json:"description"`
}

// BaseParams come from a Changes.
type BaseParams struct {
	Root   string `json:"root"`
	Commit string `json:"commit"`
	Path   string `json:"path"`
}

// FileData is in the file's own encoding, which the editor works out.
type FileData struct {
	Data []byte `json:"data"`
}
