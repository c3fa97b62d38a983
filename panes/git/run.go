package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A runner runs git in one folder.
type runner struct {
	dir string
	env []string // nil for this process's own
}

// output returns what git printed. A failure's text is git's own explanation.
func (r runner) output(ctx context.Context, args ...string) (string, error) {
	// A file system monitor is a program that the repository names, and would outlive the call.
	cmd := exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks", "-c", "core.fsmonitor=false"}, args...)...)
	cmd.Dir = r.dir
	cmd.Env = r.environment()
	// Without a terminal nothing can prompt. Asked to end, git and its helpers remove their locks.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr

	switch err := cmd.Run(); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // a hook may leave a child holding the pipes
		return stdout.String(), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("git is not installed, or not on PATH")
	default:
		return "", fmt.Errorf("git %s: %s", args[0], cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
}

// line is output without its final newline.
func (r runner) line(ctx context.Context, args ...string) (string, error) {
	out, err := r.output(ctx, args...)
	return strings.TrimSuffix(out, "\n"), err
}

// fields is output that git ended each item of with a NUL.
func (r runner) fields(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.output(ctx, args...)
	if out == "" {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00"), nil
}

// commit is the id of the commit that a revision names, or "" if it names none.
func (r runner) commit(ctx context.Context, revision string) string {
	id, _ := r.line(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", revision+"^{commit}")
	return id
}

// environment drops the variables that would point git at another repository, as they do inside a git hook.
func (r runner) environment() []string {
	env := slices.Clone(r.env)
	if env == nil {
		env = os.Environ()
	}
	env = slices.DeleteFunc(env, func(entry string) bool {
		switch name, _, _ := strings.Cut(entry, "="); name {
		case "GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX":
			return true
		}
		return false
	})
	return append(env, "GIT_TERMINAL_PROMPT=0")
}

// Clone copies the newest commit of a repository into dir. Ref is a branch or tag, or "" for the default.
func Clone(ctx context.Context, url, ref, dir string, env []string) error {
	args := []string{"clone", "--quiet", "--depth=1"}
	if ref != "" {
		args = append(args, "--branch="+ref)
	}
	_, err := runner{env: env}.output(ctx, append(args, "--", url, dir)...)
	return err
}
