package agent

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// A transcriptRule finds the last answer of a CLI whose hooks do not carry it, in a file with a JSON
// record on each line.
type transcriptRule struct {
	// File may hold * as a wildcard, ${config}, ${session} and ${hook.FIELD}.
	File   string     `json:"file"`
	Prompt recordRule `json:"prompt"`
	Answer recordRule `json:"answer"`
}

// A recordRule selects records of one kind, and says where they hold their text.
type recordRule struct {
	When map[string]pattern `json:"when"`
	Text string             `json:"text"`
}

// transcriptTail is how much of the end of a transcript is searched.
const transcriptTail = 4 << 20

// lastAnswer returns the last answer to prompt, or nothing if the transcript does not have it.
func (r transcriptRule) lastAnswer(vars variables, prompt string) (answer string) {
	path, complete := vars.substitute(r.File, false)
	paths, _ := filepath.Glob(path)
	if !complete || len(paths) == 0 {
		return ""
	}
	for _, line := range slices.Backward(bytes.Split(readTail(paths[0]), []byte("\n"))) {
		switch record := parseDocument(line); {
		case record.matchesAll(r.Prompt.When) && squeeze(record.text(r.Prompt.Text)) != squeeze(prompt):
			return "" // the file is still at an earlier turn
		case record.matchesAll(r.Prompt.When):
			return answer
		case answer == "" && record.matchesAll(r.Answer.When):
			answer = record.text(r.Answer.Text)
		}
	}
	return answer
}

func readTail(path string) []byte {
	// Anything in the pane can call a hook, and opening a pipe would block.
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	tail, _ := io.ReadAll(io.NewSectionReader(file, max(info.Size()-transcriptTail, 0), transcriptTail))
	return tail
}
