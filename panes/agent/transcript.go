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
	File string `json:"file"`
	// Answer selects the records of the agent's messages, and Text says where they hold it.
	Answer map[string]pattern `json:"answer"`
	Text   string             `json:"text"`
	// Prompt selects the records at which an earlier turn ends.
	Prompt map[string]pattern `json:"prompt"`
}

// transcriptTail is how much of the end of a transcript is searched.
const transcriptTail = 4 << 20

// lastAnswer returns nothing if the turn had no answer, or the transcript cannot be read.
func (r transcriptRule) lastAnswer(vars variables) string {
	path, complete := vars.substitute(r.File, false)
	paths, _ := filepath.Glob(path)
	if !complete || len(paths) == 0 {
		return ""
	}
	for _, line := range slices.Backward(bytes.Split(readTail(paths[0]), []byte("\n"))) {
		switch record := parseDocument(line); {
		case record.matchesAll(r.Answer) && record.text(r.Text) != "":
			return record.text(r.Text)
		case record.matchesAll(r.Prompt):
			return ""
		}
	}
	return ""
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
