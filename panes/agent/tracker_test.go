package agent_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"mullion/panes/agent"
	"mullion/panes/screen"
)

// recorded returns one screen of a CLI's wide recording.
func recorded(t testing.TB, id, name string) screen.View {
	t.Helper()
	recording, err := txtar.ParseFile("testdata/" + id + "-100.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range recording.Files {
		if file.Name == name {
			return parseFrame(t, string(file.Data)).view
		}
	}
	t.Fatalf("%s has no frame %q", id, name)
	return screen.View{}
}

// Each case puts signals in an order that a recording does not happen to have. "look" is followed by
// the name of a recorded screen, "=" and the verdict.
func TestSignalsInAnyOrder(t *testing.T) {
	background := "status state=working:msg=" + base64.StdEncoding.EncodeToString([]byte("2 shells still running"))
	for _, c := range []struct{ name, id, steps string }{
		{"it is starting until it reports", "claude", `
			look fresh = starting, empty
			status state=idle
			look fresh = idle, empty`},
		{"a prompt hook makes it busy though screen and status stay silent", "claude", `
			status state=done
			hook UserPromptSubmit {}
			look fresh = busy, empty
			look fresh = busy, empty
			hook Stop {}
			look fresh = idle, empty`},
		{"an idle report from before the prompt does not end its turn", "codex", `
			status state=done
			hook UserPromptSubmit {}
			status state=idle
			look fresh = busy, empty`},
		{"a Stop hook that the user's own hook overrules leaves it busy", "claude", `
			hook UserPromptSubmit {}
			status state=working
			hook Stop {}
			look fresh = busy, empty
			keys "\x1b"
			status state=idle
			look fresh = idle, empty, user's turn`},
		{"Esc before any report ends the turn", "claude", `
			status state=idle
			hook UserPromptSubmit {}
			look fresh = busy, empty
			keys "\x1b"
			look fresh = idle, empty, user's turn`},
		{"Esc counts in the kitty protocol, but not its release, an arrow or a paste", "copilot", `
			hook userPromptSubmitted {}
			look fresh = busy, empty
			keys "\x1b[27;1:3u\x1b[A\x1bb\x1b[200~\x03\x1b[201~\x1b[99u"
			look fresh = busy, empty
			keys "\x1b[27;129u"
			look fresh = idle, empty, user's turn`},
		{"Ctrl+C counts in the kitty protocol", "grok", `
			hook UserPromptSubmit {}
			look fresh = busy, empty
			keys "\x1b[99;5u"
			look fresh = idle, empty, user's turn`},
		{"an Esc that stops nothing is forgotten when the turn ends", "copilot", `
			hook userPromptSubmitted {}
			look busy = busy, empty
			keys "\x1b"
			look busy = busy, empty
			hook agentStop {}
			look fresh = idle, empty`},
		{"an Esc that stopped nothing does not make a later pause look idle", "copilot", `
			hook userPromptSubmitted {}
			look busy = busy, empty
			keys "\x1b"
			look menu = busy, none`},
		{"a denial makes it the user's turn though the agent goes on", "codex", `
			hook UserPromptSubmit {}
			status state=blocked
			look permission = blocked, none
			keys "3"
			status state=working
			look busy = busy, empty
			hook Stop {}
			status state=done
			look fresh = idle, empty, user's turn`},
		{"a finished background task does not take the user's turn", "claude", `
			hook UserPromptSubmit {}
			status state=working
			status state=idle
			hook UserPromptSubmit {"prompt":"<task-notification>"}
			look fresh = busy, empty, user's turn
			hook Stop {}
			look fresh = idle, empty, user's turn
			hook UserPromptSubmit {"prompt":"go on"}
			hook Stop {}
			look fresh = idle, empty`},
		{"background processes count as idle only outside a turn", "claude", `
			hook UserPromptSubmit {}
			` + background + `
			look fresh = busy, empty
			hook Stop {}
			look fresh = idle, empty`},
		{"a child report blocks it until it is cleared", "codex", `
			status state=idle
			status state=blocked:id=startup/hooks
			look fresh = blocked, empty
			status state=clear:id=startup/hooks
			look fresh = idle, empty`},
		{"the late end of one turn does not end the next", "grok", `
			hook UserPromptSubmit {"promptId":"1"}
			hook UserPromptSubmit {"promptId":"2"}
			hook StopCancelled {"promptId":"1","cancelledBy":"user"}
			look fresh = busy, empty`},
		{"a payload that does not parse still counts", "kimi", `
			hook UserPromptSubmit {"prompt":
			look fresh = busy, empty`},
	} {
		t.Run(c.name, func(t *testing.T) {
			tracker := agent.NewTracker(builtIn(t, c.id))
			var f frame
			for line := range strings.Lines(strings.TrimSpace(c.steps)) {
				look, isLook := strings.CutPrefix(strings.TrimSpace(line), "look ")
				if !isLook {
					f.signals = append(f.signals, look)
					continue
				}
				name, want, _ := strings.Cut(look, " = ")
				f.view = recorded(t, c.id, name)
				if verdict := f.play(t, tracker); label(verdict) != want {
					t.Fatalf("after %q: got %s (%s), want %s", f.signals, label(verdict), verdict.Why, want)
				}
				f.signals = nil
			}
		})
	}
}

func TestGeminiIsStartingUntilItHasLoadedItsConversation(t *testing.T) {
	l, _ := launchIn(t, nil)
	l.Session = "earlier"
	tracker := command(t, builtIn(t, "gemini"), l).NewTracker()
	before := tracker.Assess(recorded(t, "gemini", "fresh")).State
	tracker.Hook("SessionStart", []byte(`{"source":"resume"}`))
	if after := tracker.Assess(recorded(t, "gemini", "fresh")).State; before != agent.Starting || after != agent.Idle {
		t.Errorf("it is %s before the hook, and %s after", before, after)
	}
}

func TestARewordedDialogIsUnknown(t *testing.T) {
	grid := screen.New(40, 10)
	grid.Write([]byte("────────\r\n❯ \r\n────────\r\nGo ahead?\r\n > Sure"))
	tracker := agent.NewTracker(builtIn(t, "claude"))
	tracker.Status("state=idle")
	tracker.Assess(recorded(t, "claude", "fresh"))
	if verdict := tracker.Assess(grid.View()); label(verdict) != "unknown, none" {
		t.Errorf("got %s (%s)", label(verdict), verdict.Why)
	}
}

func TestCodexsSparklesAreNoDraft(t *testing.T) {
	grid := screen.New(40, 10)
	grid.Write([]byte("\x1b[100m  ⠁  ⡀\r\n›⠂\x1b[2mAsk Codex to do anything\x1b[22m⡀   ⠈\r\n⠠   ⢀\x1b[2;3H"))
	tracker := agent.NewTracker(builtIn(t, "codex"))
	tracker.Status("state=idle")
	if verdict := tracker.Assess(grid.View()); label(verdict) != "idle, empty" {
		t.Errorf("got %s with %q (%s)", label(verdict), verdict.BoxText, verdict.Why)
	}
}

func TestShowsOnlyAWholePasteAndNothingElse(t *testing.T) {
	const pasted = "[message from Vex]\nsome\twords\n[end 42]"
	claude := builtIn(t, "claude")
	for shown, want := range map[string]bool{
		"[message from\nVex]\nsome    words\n[end 42]": true,
		"words\n[end 42]":                true,
		"[Pasted text #3\n+2 lines]":     true,
		"":                               false,
		"42]":                            false,
		"[message from Vex]\nsome":       false,
		"draft" + pasted:                 false,
		pasted + "x":                     false,
		"draft[Pasted text #3 +2 lines]": false,
		"[Pasted text #3 +1 line][Pasted text #4 +1 line]": false,
	} {
		if claude.Shows(shown, pasted) != want {
			t.Errorf("Shows(%q) is %t", shown, !want)
		}
	}
}

func TestResumeFollowsTheConversation(t *testing.T) {
	tracker, session := agent.NewTracker(builtIn(t, "claude")), ""
	for _, step := range []struct{ hook, id, source, want string }{
		{"SessionStart", "a", "startup", ""},
		{"UserPromptSubmit", "a", "", "a"},
		{"SessionStart", "a", "compact", "a"},
		{"SessionStart", "b", "clear", ""},
		{"SessionStart", "c", "resume", "c"},
		{"SubagentStop", "d", "", "c"},
		{"UserPromptSubmit", "--dangerously-skip-permissions", "", "c"},
	} {
		event := tracker.Hook(step.hook, fmt.Appendf(nil, `{"session_id":%q,"source":%q}`, step.id, step.source))
		if session = event.Resume(session); session != step.want {
			t.Fatalf("after %+v the session is %q", step, session)
		}
	}
}

func TestAHookReportsTheModeThatTheUserSwitchedTo(t *testing.T) {
	event := agent.NewTracker(builtIn(t, "claude")).Hook("UserPromptSubmit", []byte(`{"permission_mode":"acceptEdits"}`))
	if event.Rank != agent.RankSandboxed {
		t.Errorf("the rank is %q", event.Rank)
	}
}

func TestATranscriptThatLagsGivesNoAnswer(t *testing.T) {
	path := filepath.Join(t.TempDir(), "events.jsonl")
	records := `{"type":"user.message","data":{"content":"one"}}
{"type":"assistant.message","data":{"content":"thinking"}}
{"type":"assistant.message","data":{"content":"first answer"}}
{"type":"assistant.turn_end"}
{"type":"hook.st`
	if err := os.WriteFile(path, []byte(records), 0o600); err != nil {
		t.Fatal(err)
	}
	tracker := agent.NewTracker(builtIn(t, "copilot"))
	for prompt, want := range map[string]string{"one": "first answer", "two": ""} {
		tracker.Hook("userPromptSubmitted", fmt.Appendf(nil, `{"prompt":%q}`, prompt))
		if got := tracker.Hook("agentStop", fmt.Appendf(nil, `{"transcriptPath":%q}`, path)).Answer; got != want {
			t.Errorf("the answer to %q is %q", prompt, got)
		}
	}
}

func FuzzTracker(f *testing.F) {
	f.Add("─\r\n❯ 世\r\n─\x1b[2;3H", "state=idle", uint8(8))
	f.Add("\r\n┃\r\n┃\r\n╹\x1b[2;1H", "\x1b[27;u", uint8(1))
	f.Add("\x1b[41m \r\n›\r\n \x1b[2;1H", `{"prompt":[]}`, uint8(3))
	f.Add("▄\r\n >\r\n▀\r\n", "\x1b[200~", uint8(2))
	profiles, err := profilesIn(f.TempDir()).All()
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, output, signal string, cols uint8) {
		grid := screen.New(int(cols)+2, 6)
		grid.Write([]byte(output))
		for _, profile := range profiles {
			tracker := agent.NewTracker(profile)
			tracker.Status(signal)
			tracker.Keys([]byte(signal))
			tracker.Hook("Stop", []byte(signal))
			if verdict := tracker.Assess(grid.View()); verdict.State == agent.Idle && verdict.Box == agent.BoxNone {
				t.Errorf("%s is idle without an input box", profile.ID)
			}
		}
	})
}
