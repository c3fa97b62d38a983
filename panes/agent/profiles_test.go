package agent_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mullion/panes/agent"
	"mullion/server/config"
)

func writeFiles(t testing.TB, dir string, files map[string]string) string {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// launchIn returns a launch in a repo inside a home folder that has the given files, and a program for each CLI.
func launchIn(t testing.TB, files map[string]string) (l agent.Launch, home string) {
	home = writeFiles(t, t.TempDir(), files)
	writeFiles(t, home, map[string]string{"repo/.git": "", "repo/sub/file": ""})
	for _, name := range []string{"claude", "gemini", "opencode", "copilot", "kimi", "sh"} {
		writeFiles(t, home, map[string]string{"bin/" + name: ""})
	}
	return agent.Launch{
		Mullion: `/it's a "folder"/mullion`, Dir: filepath.Join(home, "repo/sub"), Scratch: t.TempDir(),
		Env: []string{"HOME=" + home, "PATH=" + filepath.Join(home, "bin")},
	}, home
}

func command(t *testing.T, profile *agent.Profile, l agent.Launch) agent.Command {
	t.Helper()
	cmd, err := profile.Command(t.Context(), l)
	if err != nil {
		t.Fatal(err)
	}
	return cmd
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func TestAUsersFileChangesOnlyWhatItNames(t *testing.T) {
	profile, err := profilesIn(writeFiles(t, t.TempDir(), map[string]string{
		"claude.json": "\ufeff// mine\r\n{\"start\": {\"command\": [\"sh\"], \"env\": {\"WHERE\": \"${config}\"},},}",
	})).Get("claude")
	if err != nil {
		t.Fatal(err)
	}
	l, home := launchIn(t, nil)
	cmd := command(t, profile, l)
	if filepath.Base(cmd.Argv[0]) != "sh" || !slices.Contains(cmd.Argv, "--strict-mcp-config") {
		t.Errorf("the command is %q", cmd.Argv)
	}
	if !slices.Contains(cmd.Env, "WHERE="+home+"/.claude") || !slices.Contains(cmd.Env, "CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS=0") {
		t.Errorf("the environment is %q", cmd.Env)
	}
}

func TestANewProfileCanExtendAnother(t *testing.T) {
	all, err := profilesIn(writeFiles(t, t.TempDir(), map[string]string{
		"work.json": `{"extends": "claude", "name": "Claude at work", "start": {"env": {"CLAUDE_CONFIG_DIR": "/work"}}}`,
	})).All()
	if err != nil {
		t.Fatal(err)
	}
	work := all[len(all)-2]
	l, _ := launchIn(t, nil)
	if cmd := command(t, work, l); work.ID != "work" || !work.ConfirmsPrompts() || !slices.Contains(cmd.Env, "CLAUDE_CONFIG_DIR=/work") {
		t.Errorf("%s runs with %q", work.ID, cmd.Env)
	}
}

func TestABrokenProfileIsNamedAndSparesTheRest(t *testing.T) {
	for text, cause := range map[string]string{
		"{\n\"name\": }":                               "line 2",
		"{\n\n\"scren\": {}}":                          "line 3",
		`{"screen": {"refusal": "("}}`:                 "missing closing )",
		`{"start": {"step": "magic"}}`:                 "magic",
		`{"extends": "nobody"}`:                        "nobody",
		`{"permissions": {"default": "x"}}`:            "not one of the modes",
		`{"hooks": {"events": [{"means": "x"}]}}`:      `means "x"`,
		`{"screen": {"busy": [{"name": "a"}]}}`:        `"match"`,
		`{"permissions": {"modes": [{"rank": "hi"}]}}`: "asks, sandboxed or unattended",
	} {
		all, err := profilesIn(writeFiles(t, t.TempDir(), map[string]string{"codex.json": text})).All()
		wantError(t, err, "codex.json", cause)
		if len(all) != 7 {
			t.Errorf("%d profiles loaded beside %s", len(all), text)
		}
	}
	_, err := profilesIn(t.TempDir()).Get("../claude")
	wantError(t, err, "choose one of claude, codex")
}

func TestAMissingCLISaysHowToInstallIt(t *testing.T) {
	l, _ := launchIn(t, nil)
	_, err := builtIn(t, "codex").Command(t.Context(), l)
	wantError(t, err, "npm install -g @openai/codex")
}

func TestCodexSaysWhyItCannotStart(t *testing.T) {
	l, _ := launchIn(t, map[string]string{"bin/codex": "#!/bin/sh\necho config.toml:3: unknown key >&2"})
	_, err := builtIn(t, "codex").Command(t.Context(), l)
	wantError(t, err, "config.toml:3: unknown key")
}

func TestTheBinarysPathSurvivesQuoting(t *testing.T) {
	l, _ := launchIn(t, nil)
	command(t, builtIn(t, "copilot"), l)
	var plugin struct {
		Hooks map[string][]map[string]string `json:"hooks"`
	}
	data, err := os.ReadFile(filepath.Join(l.Scratch, "plugin/hooks.json"))
	if err == nil {
		err = config.Decode("hooks.json", data, &plugin)
	}
	if err != nil {
		t.Fatal(err)
	}
	if got, want := plugin.Hooks["sessionStart"][0]["bash"], `'/it'\''s a "folder"/mullion' hook sessionStart`; got != want {
		t.Errorf("the hook is %s, want %s", got, want)
	}
}

func TestThePlainTerminalRunsTheShellOrItsArguments(t *testing.T) {
	l, home := launchIn(t, map[string]string{"fish": ""})
	l.Env = append(l.Env, "SHELL="+home+"/fish")
	got := [][]string{command(t, builtIn(t, "shell"), l).Argv}
	l.Args = []string{"sh", "-c", "echo ${dir}"}
	got = append(got, command(t, builtIn(t, "shell"), l).Argv)
	if diff := cmp.Diff([][]string{{home + "/fish"}, {home + "/bin/sh", "-c", "echo ${dir}"}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheRankFollowsArgumentsThenModeThenSettings(t *testing.T) {
	plan, bypass := `{"permissions": {"defaultMode": "plan"}}`, `{"permissions": {"defaultMode": "bypassPermissions"}}`
	for _, c := range []struct {
		name, id, mode, args string
		files                map[string]string
		want                 agent.Rank
	}{
		{name: "the CLI's default", id: "claude", want: agent.RankUnattended},
		{name: "the user's settings", id: "claude", files: map[string]string{".claude/settings.json": plan}, want: agent.RankAsks},
		{
			name: "the repo's over the user's", id: "claude", want: agent.RankUnattended,
			files: map[string]string{".claude/settings.json": plan, "repo/.claude/settings.local.json": bypass},
		},
		{name: "a mode over settings", id: "claude", mode: "accept-edits", files: map[string]string{".claude/settings.json": bypass}, want: agent.RankSandboxed},
		{name: "arguments over settings", id: "claude", args: "--permission-mode=manual", want: agent.RankAsks},
		{name: "a short flag", id: "gemini", args: "-m x -y", want: agent.RankUnattended},
		{name: "TOML", id: "kimi", files: map[string]string{".kimi-code/config.toml": `default_permission_mode = "auto"`}, want: agent.RankUnattended},
	} {
		l, _ := launchIn(t, c.files)
		l.Mode, l.Args = c.mode, strings.Fields(c.args)
		if got := command(t, builtIn(t, c.id), l).Rank; got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestAHelperIsNoLooserThanItsOpener(t *testing.T) {
	l, _ := launchIn(t, map[string]string{".copilot/settings.json": `{"defaultPermissionMode": "allow-all"}`})
	for _, c := range []struct {
		id    string
		limit agent.Rank
		want  string
	}{
		{"claude", agent.RankUnattended, ""},
		{"claude", agent.RankSandboxed, "accept-edits"},
		{"claude", agent.RankAsks, "manual"},
		{"codex", agent.RankSandboxed, "workspace"},
		{"codex", agent.RankAsks, "read-only"},
		{"gemini", agent.RankSandboxed, "manual"},
		{"opencode", agent.RankSandboxed, "manual"},
		{"kimi", agent.RankAsks, "manual"},
	} {
		if got, err := builtIn(t, c.id).ModeWithin(c.limit, l); got != c.want || err != nil {
			t.Errorf("%s within %s: got %q, %v; want %q", c.id, c.limit, got, err, c.want)
		}
	}

	// No flag makes Copilot ask again.
	_, err := builtIn(t, "copilot").ModeWithin(agent.RankAsks, l)
	wantError(t, err, "no mode as strict")
	l.Mode = "manual"
	_, err = builtIn(t, "copilot").Command(t.Context(), l)
	wantError(t, err, `its own settings choose "bypass"`)
	l.Mode = "careful"
	_, err = builtIn(t, "claude").Command(t.Context(), l)
	wantError(t, err, "choose one of plan, manual")
}
