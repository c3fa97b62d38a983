// Package proctest helps tests that run real programs.
package proctest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Patience is how long a test waits for anything. It is spent only when the test fails.
const Patience = 60 * time.Second

// Main runs a package's tests under .ci/isolate, unless they are there already. Call it from TestMain.
func Main(m *testing.M) {
	if os.Getenv("MULLION_ISOLATED") == "" {
		isolate := filepath.Join(Root(), ".ci", "isolate")
		fmt.Fprintln(os.Stderr, syscall.Exec(isolate, append([]string{isolate}, os.Args...), os.Environ()))
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// Root is the top of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(file, "..", "..", "..", "..")
}

// Tool is the path of a pinned tool, such as "npm/node_modules/.bin/claude".
func Tool(t testing.TB, name string) string {
	t.Helper()
	if os.Getenv("MULLION_ISOLATED") == "" {
		t.Fatal("pinned tools run only in isolation: call proctest.Main from TestMain")
	}
	tool := filepath.Join(os.Getenv("MULLION_TOOLS"), name)
	if _, err := os.Stat(tool); err != nil {
		t.Fatalf("%v; `make tools` installs it", err)
	}
	return tool
}

var builds sync.Map // import path → func() (string, error)

// Build compiles a main package, once for all of a test binary's tests, and returns the program's path.
// The program has the race detector when MULLION_TEST_RACE is set.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	build, _ := builds.LoadOrStore(pkg, sync.OnceValues(func() (string, error) { return compile(pkg) }))
	program, err := build.(func() (string, error))()
	if err != nil {
		t.Fatal(err)
	}
	return program
}

func compile(pkg string) (string, error) {
	dir, err := os.MkdirTemp("", "build") // .ci/isolate removes it
	if err != nil {
		return "", err
	}
	program := filepath.Join(dir, path.Base(pkg))
	race := "-race=" + strconv.FormatBool(os.Getenv("MULLION_TEST_RACE") != "")
	cmd := exec.Command("go", "build", race, "-ldflags=-w", "-o", program, pkg)
	cmd.Dir = Root()
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", pkg, err, out)
	}
	return program, nil
}

// Await fails the test unless the condition comes true.
func Await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !holds(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting for %s", what)
		}
		time.Sleep(pause)
	}
}

// Alive reports whether a process is running. One that only waits to be reaped is not.
func Alive(pid int) bool {
	if errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
		return false
	}
	state, err := exec.Command("ps", "-o", "state=", "-p", strconv.Itoa(pid)).Output()
	return err == nil && !strings.HasPrefix(strings.TrimSpace(string(state)), "Z")
}

// Generated fails the test unless a file of the checkout holds some text. `make docs` has it write the file instead.
func Generated(t testing.TB, name, text string) {
	t.Helper()
	file := filepath.Join(Root(), name)
	if os.Getenv("MULLION_TEST_UPDATE") != "" {
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if stored, _ := os.ReadFile(file); string(stored) != text {
		t.Errorf("%s is out of date; run `make docs`", name)
	}
}
