package agent_test

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"mullion/panes/agent"
	"mullion/panes/screen"
	"mullion/server/config"
)

func profilesIn(folder string) *agent.Profiles {
	return agent.NewProfiles(folder, agent.Files{Read: config.Read, Decode: config.Decode, Set: config.Set, Write: config.Write})
}

func builtIn(t testing.TB, id string) *agent.Profile {
	t.Helper()
	profile, err := profilesIn(t.TempDir()).Get(id)
	if err != nil {
		t.Fatal(err)
	}
	return profile
}

// label is a verdict as recordings write it, such as "idle, empty, user's turn".
func label(v agent.Verdict) string {
	text := string(v.State) + ", " + string(v.Box)
	if v.UsersTurn {
		text += ", user's turn"
	}
	return text
}

// A frame is one moment of a recording: the signals since the last one, then the screen.
// Its text has a line for each signal and property, a blank line, and the screen's rows.
type frame struct {
	signals []string
	want    string
	pasted  string // what the box must be seen to hold
	view    screen.View
}

// Recordings mark the type that the rules look at.
const dimOn, dimOff, italicOn, italicOff, inverseOn, inverseOff = "⟦", "⟧", "⟨", "⟩", "⟪", "⟫"

// shade starts a row that has a background colour.
const shade = "░"

func parseFrame(t testing.TB, text string) (f frame) {
	t.Helper()
	head, rows, _ := strings.Cut(text, "\n\n")
	var cols, height int
	var title string
	var cursor screen.Cursor
	for line := range strings.SplitSeq(head, "\n") {
		var err error
		switch key, value, _ := strings.Cut(line, " "); key {
		case "want":
			f.want = value
		case "pasted":
			f.pasted, err = strconv.Unquote(value)
		case "screen":
			_, err = fmt.Sscanf(value, "%dx%d cursor %d,%d visible %t title %q", &cols, &height, &cursor.X, &cursor.Y, &cursor.Visible, &title)
		default:
			f.signals = append(f.signals, line)
		}
		if err != nil {
			t.Fatalf("%s: %v", line, err)
		}
	}
	grid := screen.New(cols, height)
	grid.Write([]byte(strings.NewReplacer("\n", "\x1b[49m\r\n", shade, "\x1b[100m\x1b[K", dimOn, "\x1b[2m", dimOff, "\x1b[22m", italicOn, "\x1b[3m", italicOff, "\x1b[23m",
		inverseOn, "\x1b[7m", inverseOff, "\x1b[27m").Replace(strings.TrimRight(rows, "\n"))))
	f.view = grid.View()
	f.view.Cursor, f.view.Title = cursor, title
	return f
}

func (f frame) play(t testing.TB, tracker *agent.Tracker) agent.Verdict {
	t.Helper()
	for _, signal := range f.signals {
		switch kind, rest, _ := strings.Cut(signal, " "); kind {
		case "status":
			tracker.Status(rest)
		case "hook":
			name, payload, _ := strings.Cut(rest, " ")
			tracker.Hook(name, []byte(payload))
		case "keys":
			keys, _ := strconv.Unquote(rest)
			tracker.Keys([]byte(keys))
		default:
			t.Fatalf("unknown signal %q", signal)
		}
	}
	return tracker.Assess(f.view)
}

func eachRecording(t *testing.T, check func(t *testing.T, profile *agent.Profile, frames []txtar.File)) {
	all, err := profilesIn(t.TempDir()).All()
	if err != nil {
		t.Fatal(err)
	}
	for _, profile := range all {
		paths, _ := filepath.Glob("testdata/" + profile.ID + "-*.txtar")
		if len(paths) < 2 && !profile.Plain() {
			t.Errorf("%s needs a wide and a narrow recording", profile.ID)
		}
		for _, path := range paths {
			t.Run(filepath.Base(path), func(t *testing.T) {
				recording, err := txtar.ParseFile(path)
				if err != nil {
					t.Fatal(err)
				}
				check(t, profile, recording.Files)
			})
		}
	}
}

func TestRecordedSessionsGetTheirVerdicts(t *testing.T) {
	eachRecording(t, func(t *testing.T, profile *agent.Profile, frames []txtar.File) {
		tracker := agent.NewTracker(profile)
		for _, file := range frames {
			f := parseFrame(t, string(file.Data))
			verdict := f.play(t, tracker)
			if label(verdict) != f.want {
				t.Errorf("%s: got %s (%s), want %s", file.Name, label(verdict), verdict.Why, f.want)
			}
			if f.pasted != "" && !profile.Shows(verdict.BoxText, f.pasted) {
				t.Errorf("%s: the paste was not seen in %q", file.Name, verdict.BoxText)
			}
		}
	})
}

// The signal that tells of a dialog can come late or never, so the screen alone must keep keys from it.
func TestNoDialogOrMenuPassesForAnInputBox(t *testing.T) {
	eachRecording(t, func(t *testing.T, profile *agent.Profile, frames []txtar.File) {
		for _, file := range frames {
			if f := parseFrame(t, string(file.Data)); strings.Contains(f.want, "none") {
				tracker := agent.NewTracker(profile)
				tracker.Status("state=idle")
				f.view.Title = ""
				if verdict := tracker.Assess(f.view); verdict.State == agent.Idle || verdict.Box != agent.BoxNone {
					t.Errorf("%s: got %s (%s)", file.Name, label(verdict), verdict.Why)
				}
			}
		}
	})
}

func BenchmarkAssess(b *testing.B) {
	recording, err := txtar.ParseFile("testdata/claude-100.txtar")
	if err != nil {
		b.Fatal(err)
	}
	view := parseFrame(b, string(recording.Files[len(recording.Files)-1].Data)).view
	tracker := agent.NewTracker(builtIn(b, "claude"))
	for b.Loop() {
		tracker.Assess(view)
	}
}
