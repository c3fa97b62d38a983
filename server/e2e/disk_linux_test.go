package e2e

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"mullion/panes/agent"
	"mullion/panes/fakeagent"
	"mullion/panes/git/gittest"
	"mullion/server/home"
	"mullion/server/servertest"
)

// onOwnDisk gives a daemon a home on a small disk, in the tests' own mount namespace.
func onOwnDisk(t *testing.T) (d *servertest.Daemon, disk string) {
	d = servertest.New(t)
	disk = filepath.Join(filepath.Dir(d.Dir), "disk")
	if err := errors.Join(os.Mkdir(disk, 0o700), unix.Mount("tmpfs", disk, "tmpfs", 0, "size=128m")); err != nil {
		t.Fatal(err)
	}
	d.Dirs = home.At(disk)
	d.Env = append(d.Env, home.HomeVar+"="+disk)
	t.Cleanup(func() {
		d.Stop()
		_ = unix.Unmount(disk, unix.MNT_DETACH)
	})
	return d, disk
}

func fill(t *testing.T, disk string) (free func()) {
	ballast, err := os.Create(filepath.Join(disk, "ballast"))
	if err != nil {
		t.Fatal(err)
	}
	defer ballast.Close()
	if _, err := io.Copy(ballast, rand.NewChaCha8([32]byte{})); !errors.Is(err, unix.ENOSPC) {
		t.Fatal(err)
	}
	return func() { os.Remove(ballast.Name()) }
}

func TestAFullDiskRefusesChangesAndLosesNothing(t *testing.T) {
	t.Parallel()
	d, disk := onOwnDisk(t)
	rex := d.Fake()
	rex.Become(fakeagent.Work, agent.Busy)
	d.Must("pane", "send", "1", "sent before", "--queue")
	d.Must("server", "add", "kept", "--no-check", "--env", "KEY=a-kept-key", "--", "true")
	d.Must("memory", "add", "The port is 8123.")
	memory := strings.TrimSpace(d.Must("memory", "path"))
	files := func() string {
		return gittest.Read(t, disk, "mcp.json") + gittest.Read(t, disk, "secrets.json") + gittest.Read(t, memory, "")
	}
	before := files()

	free := fill(t, disk)
	const cause = "no space left on device"
	d.Refuses(cause, "pane", "send", "1", strings.Repeat("too much ", 10_000), "--queue")
	d.Refuses(cause, "server", "add", "kept", "--replace", "--no-check", "--env", "KEY=a-new-key", "--", "false")
	d.Refuses(cause, "memory", "add", strings.Repeat("€", 3000))
	d.Refuses(cause, "settings", "maxAgentPanes", "3")
	if after := files(); after != before {
		t.Errorf("the files changed from\n%s\nto\n%.1000s", before, after)
	}
	if now := d.Now(rex.Pane); now.Pid != rex.Pid || now.Waiting != 1 {
		t.Errorf("the pane became %+v", now)
	}

	d.Kill()
	free()
	d.Must("pane", "resume")
	rex.AwaitPrompt("sent before")
	if now := d.Now(rex.Pane); now.Waiting != 0 {
		t.Errorf("the refused message was kept: %+v", now)
	}
}

func TestAReadOnlyHomeIsNamedAndLeftWhole(t *testing.T) {
	t.Parallel()
	d, disk := onOwnDisk(t)
	pane := d.Shell("cat")
	d.Stop()
	remount := func(flags uintptr) {
		if err := unix.Mount("", disk, "", unix.MS_REMOUNT|flags, ""); err != nil {
			t.Fatal(err)
		}
	}
	remount(unix.MS_RDONLY)
	_, err := d.Run("pane", "list")
	mentions(t, fmt.Sprint(err), "read-only file system", disk)
	remount(0)
	if now := d.Now(pane); !now.Interrupted {
		t.Errorf("the pane became %+v", now)
	}
}
