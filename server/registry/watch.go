package registry

import (
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"mullion/panes/guard"
)

// settle is the wait after a file's last event: editors empty a file, or move it away, before they write it.
const settle = 100 * time.Millisecond

// files follows every mcp.json that a seat has asked about. Registry.mu guards get and reload.
type files struct {
	byPath   map[string]*followed
	watcher  *fsnotify.Watcher // nil when the system has none to give
	relevant sync.Map          // the paths whose events matter
	done     chan struct{}
}

type followed struct {
	file
	root string // a folder above the file that is expected to exist
}

func watchFiles(refresh func()) *files {
	f := &files{byPath: map[string]*followed{}, done: make(chan struct{})}
	if watcher, err := fsnotify.NewWatcher(); err == nil {
		f.watcher = watcher
		go f.run(refresh)
	}
	return f
}

func (f *files) run(refresh func()) {
	defer close(f.done)
	var settled <-chan time.Time
	for {
		select {
		case event, open := <-f.watcher.Events:
			if !open {
				return
			}
			if _, relevant := f.relevant.Load(event.Name); relevant {
				settled = time.After(settle)
			}
		case <-f.watcher.Errors: // events were lost
			settled = time.After(settle)
		case <-settled:
			guard.Run(refresh)
		}
	}
}

func (f *files) close() {
	if f.watcher != nil {
		f.watcher.Close()
		<-f.done
	}
}

// get returns a file. One that cannot be watched is brought up to date only by reload.
func (f *files) get(path, root string) *file {
	one := f.byPath[path]
	if one == nil {
		one = &followed{file: file{path: path}, root: root}
		f.byPath[path] = one
		f.watch(one)
		one.reload()
	}
	return &one.file
}

// reload reads every file again, and reports whether any has changed.
func (f *files) reload() (changed bool) {
	for path, one := range f.byPath {
		f.watch(one)
		changed = one.reload() || changed
		if _, err := os.Stat(one.root); err != nil {
			delete(f.byPath, path) // a worktree that was removed; it is watched afresh if it comes back
		}
	}
	return changed
}

// watch follows folders rather than the file, which editors and git replace.
func (f *files) watch(one *followed) {
	if f.watcher == nil {
		return
	}
	f.relevant.Store(one.root, true)
	_ = f.watcher.Add(one.root)
	target, _ := filepath.EvalSymlinks(one.path)
	for _, path := range []string{one.path, target} {
		if path != "" {
			f.relevant.Store(path, true)
			f.relevant.Store(filepath.Dir(path), true)
			_ = f.watcher.Add(filepath.Dir(path)) // if it is missing, the root reports its arrival
		}
	}
}
