// Package gittest makes repositories for tests.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Repo makes a repository called name, with one commit on main that holds files: pairs of path and text.
func Repo(t testing.TB, name string, files ...string) string {
	t.Helper()
	parent, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	Run(t, parent, "init", "--quiet", "--initial-branch=main", name)
	dir := filepath.Join(parent, name)
	Commit(t, dir, "Start", files...)
	return dir
}

// Commit writes files and commits everything in the checkout.
func Commit(t testing.TB, dir, subject string, files ...string) {
	t.Helper()
	Write(t, dir, files...)
	Run(t, dir, "add", "--all")
	Run(t, dir, "commit", "--quiet", "--allow-empty", "--message", subject)
}

// Write writes pairs of path and text under dir.
func Write(t testing.TB, dir string, files ...string) {
	t.Helper()
	for ; len(files) > 0; files = files[2:] {
		path := filepath.Join(dir, files[0])
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(files[1]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// Read returns the text of a file under dir.
func Read(t testing.TB, dir, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, path))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// Run runs git in dir and returns what it printed, trimmed.
func Run(t testing.TB, dir string, args ...string) string {
	t.Helper()
	out, err := Command(dir, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out))
}

// Command is for a git command that is meant to fail, such as a merge that conflicts.
func Command(dir string, args ...string) *exec.Cmd {
	settings := []string{"-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always", "-c", "gc.auto=0"}
	cmd := exec.Command("git", append(settings, args...)...)
	cmd.Dir = dir
	return cmd
}
