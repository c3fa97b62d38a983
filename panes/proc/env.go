package proc

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// loginTimeout bounds the user's shell start-up files.
const loginTimeout = 30 * time.Second

var login loginShell

type loginShell struct {
	start sync.Once
	ready chan struct{}
	env   []string
}

// LoginEnv returns the environment that the user's login shell sets up: an editor started from
// a desktop has little of it. The shell is asked once. If it fails, that is logged and the result
// is this process's environment, so the only error is that of ctx.
func LoginEnv(ctx context.Context) ([]string, error) {
	login.start.Do(func() {
		login.ready = make(chan struct{})
		go func() {
			defer close(login.ready)
			var err error
			if login.env, err = askShell(os.Environ(), loginTimeout); err != nil {
				slog.Warn("cannot read the login shell's environment", "error", err)
				login.env = os.Environ()
			}
		}()
	})
	select {
	case <-login.ready:
		return slices.Clone(login.env), nil
	case <-ctx.Done():
		return nil, fmt.Errorf("wait for the login shell's environment: %w", context.Cause(ctx))
	}
}

// Shell returns the user's shell according to env.
func Shell(env []string) string {
	if shell := Getenv(env, "SHELL"); shell != "" {
		return shell
	}
	return "/bin/sh"
}

func askShell(env []string, timeout time.Duration) ([]string, error) {
	shell, marker := Shell(env), rand.Text() // start-up files print what they like around the answer
	args := []string{"-l", "-i", "-c", fmt.Sprintf("echo %s; /usr/bin/env -0; echo %[1]s", marker)}
	if strings.HasSuffix(shell, "csh") {
		args = args[1:] // it takes -l only alone
	}
	var output bytes.Buffer
	cmd := exec.Command(shell, args...)
	cmd.Env, cmd.Dir, cmd.Stdout = env, Getenv(env, "HOME"), &output
	process, err := Start(cmd)
	if err != nil {
		return nil, err
	}
	defer time.AfterFunc(timeout, process.Stop).Stop()
	err = process.Err()
	parts := strings.Split(output.String(), marker+"\n")
	if len(parts) < 3 || parts[1] == "" {
		return nil, errors.Join(fmt.Errorf("%s gave no answer within %v", shell, timeout), err)
	}
	result := strings.Split(strings.TrimSuffix(parts[1], "\x00"), "\x00")

	// Some systems' /etc/profile replaces PATH. What could be found before should still be.
	path := filepath.SplitList(Getenv(result, "PATH"))
	for _, dir := range filepath.SplitList(Getenv(env, "PATH")) {
		if !slices.Contains(path, dir) {
			path = append(path, dir)
		}
	}
	return append(Without(result, "PATH"), "PATH="+strings.Join(path, ":")), nil
}

// Getenv returns a variable's value in env. As in [exec.Cmd], the last entry wins.
func Getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Without returns a copy of env that lacks the named variables.
func Without(env []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}

// LookPath finds a program as a process with that environment and working directory would.
// Relative entries of PATH are skipped, so that a cloned repo cannot supply the program.
// The error for a name that is not in PATH wraps [exec.ErrNotFound].
func LookPath(name string, env []string, dir string) (string, error) {
	if strings.Contains(name, "/") {
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		path, err := filepath.Abs(name)
		if err != nil {
			return "", err
		}
		return exec.LookPath(path)
	}
	for _, folder := range filepath.SplitList(Getenv(env, "PATH")) {
		if filepath.IsAbs(folder) {
			if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
				return path, nil
			}
		}
	}
	return "", fmt.Errorf("%s: %w", name, exec.ErrNotFound)
}
