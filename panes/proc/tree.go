package proc

import (
	"fmt"
	"log/slog"
	"slices"
	"syscall"
	"time"
)

// Info places one process among the others.
type Info struct {
	Pid, Parent, Session int
	Terminal             uint64 // device number of the controlling terminal, or 0

	started uint64 // with Pid, identifies the process even after the id is reused
	zombie  bool
}

// Ancestry is a process, then its parent, and so on up.
type Ancestry []Info

// Lineage returns the ancestry of a live process.
func Lineage(pid int) (Ancestry, error) {
	info, err := inspect(pid)
	if err != nil {
		return nil, fmt.Errorf("inspect process %d: %w", pid, err)
	}
	var line Ancestry
	for known := true; known; {
		line = append(line, info)
		parent, err := inspect(info.Parent)
		// It also ends at an ancestor that has just exited, or is hidden from this user.
		info, known = parent, info.Parent > 0 && err == nil
	}
	return line, nil
}

// Within reports whether the process belongs to the tree of the program that [Start] gave the id leader.
// A process that has the program's terminal does, because a terminal belongs to one session.
func (a Ancestry) Within(leader int) bool {
	return slices.ContainsFunc(a, func(p Info) bool { return p.Session == leader })
}

// endTrees ends the trees of the given session leaders, and returns when they are gone.
func endTrees(leaders ...int) {
	sessions := map[int]bool{}
	for _, pid := range leaders {
		sessions[pid] = true
	}
	left := members(sessions)
	for _, p := range left {
		if p.Terminal != 0 {
			p.signal(syscall.SIGHUP) // an interactive shell ignores SIGTERM
		}
		p.signal(syscall.SIGTERM)
		p.signal(syscall.SIGCONT)
	}
	// Each round looks again, for children that were started in the meantime.
	for asked := time.Now(); len(left) > 0; left = members(sessions) {
		switch waited := time.Since(asked); {
		case waited > 5*grace:
			slog.Warn("a process outlived SIGKILL", "pid", left[0].Pid)
			return
		case waited > grace:
			for _, p := range left {
				p.signal(syscall.SIGKILL)
			}
			awaitGone(left, time.Now().Add(grace/10))
		default:
			awaitGone(left, asked.Add(grace))
		}
	}
}

// members lists the live processes of the sessions and their descendants, whose sessions it adds to the set.
func members(sessions map[int]bool) []Info {
	rest, err := inspectAll()
	if err != nil {
		slog.Error("cannot list processes", "error", err)
		for leader := range sessions {
			_ = syscall.Kill(-leader, syscall.SIGKILL) // the group is all that can still be named
		}
	}
	var found []Info
	parents := map[int]bool{}
	for before := -1; before != len(rest); {
		before = len(rest)
		rest = slices.DeleteFunc(rest, func(p Info) bool {
			if !sessions[p.Session] && !parents[p.Parent] {
				return false
			}
			parents[p.Pid] = true
			if p.Session > 0 {
				sessions[p.Session] = true
			}
			if !p.zombie {
				found = append(found, p)
			}
			return true
		})
	}
	return found
}

// awaitGone has to poll: only a parent is told that a process has exited.
func awaitGone(processes []Info, deadline time.Time) {
	pause := time.Millisecond
	for _, p := range processes {
		for p.alive() && time.Now().Before(deadline) {
			time.Sleep(pause)
			pause = min(2*pause, 50*time.Millisecond)
		}
	}
}

func (p Info) alive() bool {
	now, err := inspect(p.Pid)
	return err == nil && now.started == p.started && !now.zombie
}

func (p Info) signal(sig syscall.Signal) {
	if p.alive() {
		_ = syscall.Kill(p.Pid, sig) // endTrees notices a survivor
	}
}
