package proc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"mullion/panes/proc/proctest"
)

// TestMain lets the test binary play the other processes.
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "warden":
		RunWarden(os.Stdin)
	case "daemon":
		playDaemon()
	case "detach":
		child := exec.Command("sh", "-c", "trap '' HUP TERM; echo $$; exec sleep 1000")
		child.Stdout, child.SysProcAttr = os.Stdout, &syscall.SysProcAttr{Setsid: true}
		fmt.Fprintln(os.Stderr, child.Run())
	default:
		m.Run()
	}
}

// stubbornWrapper ignores EOF and SIGTERM. It prints the ids of its four processes:
// itself, a child, one whose parent has gone, and one in a session of its own.
func stubbornWrapper() *exec.Cmd {
	return exec.Command("sh", "-c", `trap '' HUP TERM; echo $$; sleep 1000 & echo $!; (sleep 1000 & echo $!); "$0" detach`, os.Args[0])
}

func playDaemon() {
	if _, err := StartWarden([]string{os.Args[0], "warden"}); err != nil {
		panic(err)
	}
	if slices.Contains(os.Args, "lose-warden") {
		_ = warden.cmd.Process.Kill()
		awaitExit(warden.cmd.Process.Pid)
	}
	server := stubbornWrapper()
	server.Stdout = os.Stdout
	process, err := Start(server)
	if err != nil {
		panic(err)
	}
	fmt.Println(warden.cmd.Process.Pid)
	<-process.Done()
}

// startTree starts a program that prints count process ids.
func startTree(t *testing.T, cmd *exec.Cmd, count int) (*Process, []int) {
	t.Helper()
	return startWith(t, Start, cmd, count)
}

func startWith(t *testing.T, start func(*exec.Cmd) (*Process, error), cmd *exec.Cmd, count int) (*Process, []int) {
	t.Helper()
	read, write, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer read.Close()
	cmd.Stdout = write
	process, err := start(cmd)
	if write.Close(); err != nil {
		t.Fatal(err)
	}
	pids, output := make([]int, count), bufio.NewReader(read)
	for i := range pids {
		if _, err := fmt.Fscanln(output, &pids[i]); err != nil {
			t.Fatal(err)
		}
	}
	return process, pids
}

func TestStopEndsAStubbornWrappersWholeTree(t *testing.T) {
	t.Parallel()
	bystander, _ := startTree(t, exec.Command("sleep", "1000"), 0)
	defer bystander.Stop()
	process, pids := startTree(t, stubbornWrapper(), 4)
	for _, pid := range pids {
		if line, err := Lineage(pid); err != nil || !line.Within(process.Pid()) || line.Within(bystander.Pid()) {
			t.Errorf("the lineage of %d is %v, %v", pid, line, err)
		}
	}
	process.Stop()
	if i := slices.IndexFunc(pids, proctest.Alive); i >= 0 {
		t.Errorf("process %d of %v is left", i, pids)
	}
	if !proctest.Alive(bystander.Pid()) {
		t.Error("the bystander was ended too")
	}
	if bystander.Stop(); bystander.ExitCode() != 128+int(syscall.SIGTERM) {
		t.Errorf("the bystander's exit code is %d", bystander.ExitCode())
	}
}

func TestStopAsksFirst(t *testing.T) {
	process, _ := startTree(t, exec.Command("sh", "-c", "trap 'exit 7' TERM; sleep 1000 & echo $!; wait"), 1)
	if process.Stop(); process.ExitCode() != 7 {
		t.Errorf("exit code %d", process.ExitCode())
	}
}

func TestLeftoversEndWithTheLeader(t *testing.T) {
	cmd := exec.Command("sh", "-c", "sleep 1000 & echo $!")
	cmd.Stderr = new(strings.Builder) // the leftover holds this open
	process, pids := startTree(t, cmd, 1)
	if err := process.Err(); err != nil || proctest.Alive(pids[0]) {
		t.Errorf("error %v; the leftover lives: %t", err, proctest.Alive(pids[0]))
	}
}

func TestKillingTheDaemonLeavesNoProcess(t *testing.T) {
	t.Parallel()
	for _, story := range []string{"keep-warden", "lose-warden"} {
		t.Run(story, func(t *testing.T) {
			t.Parallel()
			self, err := os.Executable()
			if err != nil {
				t.Fatal(err)
			}
			daemon := exec.Command(self, story, "daemon")
			_, pids := startWith(t, func(cmd *exec.Cmd) (*Process, error) { return nil, cmd.Start() }, daemon, 5)
			_ = daemon.Process.Kill()
			_ = daemon.Wait()
			proctest.Await(t, "the tree and the warden to end", func() bool { return !slices.ContainsFunc(pids, proctest.Alive) })
		})
	}
}

func TestPeerOfNamesTheOtherEnd(t *testing.T) {
	t.Chdir(t.TempDir())
	listener, err := net.Listen("unix", "socket")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: "socket"})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if pid, uid, err := PeerOf(conn); pid != os.Getpid() || uid != os.Getuid() || err != nil {
		t.Errorf("got pid %d, uid %d, %v", pid, uid, err)
	}
}

func writeProgram(t *testing.T, path, script string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o755)); err != nil {
		t.Fatal(err)
	}
}

func TestProgramFromASlowNoisyRCFileIsFound(t *testing.T) {
	home := t.TempDir()
	writeProgram(t, home+"/node/bin/npx", "")
	writeProgram(t, home+"/.bash_profile", ". ~/.bashrc")
	writeProgram(t, home+"/.bashrc", `case $- in *i*) ;; *) return;; esac
printf 'Welcome!\nPATH=/wrong\033[1m no newline'; echo warning >&2
read -p 'Update now? ' answer
sleep 0.2; sleep 1000 &
export PATH=$HOME/node/bin:/usr/bin:/bin MOTTO='two
lines'
trap 'echo goodbye' EXIT`)
	t.Setenv("HOME", home)
	t.Setenv("SHELL", "/bin/bash")
	t.Setenv("PATH", "/usr/bin:/bin:/inherited")

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	login = loginShell{}
	if _, err := LoginEnv(ended); !errors.Is(err, context.Canceled) {
		t.Errorf("an impatient caller got %v", err)
	}
	env, err := LoginEnv(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if path, err := LookPath("npx", env, "/"); path != home+"/node/bin/npx" {
		t.Errorf("found %q, %v", path, err)
	}
	if Getenv(env, "MOTTO") != "two\nlines" || !strings.HasSuffix(Getenv(env, "PATH"), ":/bin:/inherited") {
		t.Errorf("the environment is %q", env)
	}
}

func TestShellThatHangsIsGivenUp(t *testing.T) {
	shell := t.TempDir() + "/shell"
	writeProgram(t, shell, "exec sleep 1000")
	if env, err := askShell([]string{"SHELL=" + shell}, time.Millisecond); err == nil {
		t.Errorf("got %q", env)
	}
}

func TestLookPathIgnoresRelativeFolders(t *testing.T) {
	repo := t.TempDir()
	t.Chdir(repo)
	writeProgram(t, repo+"/bin/tool", "")
	if path, err := LookPath("tool", []string{"PATH=bin::./bin"}, repo); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("found %q, %v", path, err)
	}
	if path, err := LookPath("./tool", nil, repo+"/bin"); path != repo+"/bin/tool" {
		t.Errorf("found %q, %v", path, err)
	}
}
