package git

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/renameio/v2"
)

// recordFile lies in a worktree's git directory, so it goes when the worktree does.
const recordFile = "mullion.json"

// A record is what is known about a worktree from when it was made.
type record struct {
	Base       string            `json:"base,omitzero"` // the branch that it left
	Disposable map[string]string `json:"disposable"`    // the fingerprint of each file or folder that git did not track then
}

// readRecord gives an empty record for a damaged file. That is safe: nothing in it is disposable.
func readRecord(admin string) record {
	var rec record
	data, err := os.ReadFile(filepath.Join(admin, recordFile))
	if err != nil || json.Unmarshal(data, &rec) != nil {
		return record{}
	}
	return rec
}

func writeRecord(ctx context.Context, root, base string) error {
	state, err := readStatus(ctx, root, "--untracked-files=all", "--ignored=matching")
	if err != nil {
		return err
	}
	rec := record{Base: base, Disposable: map[string]string{}}
	for _, file := range state.files {
		if file.Kind == Untracked || file.Kind == ignored {
			if sum, err := fingerprint(filepath.Join(root, file.Path)); err == nil {
				rec.Disposable[file.Path] = sum
			}
		}
	}
	data, err := json.Marshal(rec, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(adminDir(root), recordFile), data, 0o600)
}

// fingerprint changes when a file at or under path is added, removed, renamed or written.
// It is empty for a folder that holds no file.
func fingerprint(path string) (string, error) {
	sum, files := sha256.New(), 0
	err := filepath.WalkDir(path, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		files++
		fmt.Fprintln(sum, name, info.Mode(), info.Size(), info.ModTime().UnixNano())
		return nil
	})
	if err != nil || files == 0 {
		return "", err
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}
