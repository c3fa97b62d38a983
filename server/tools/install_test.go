package tools

import (
	"strings"
	"testing"

	"mullion/panes/git/gittest"
)

type texts = map[string]string

func TestAProposalBecomesTheCommandThatTheUserChecks(t *testing.T) {
	dir := t.TempDir()
	gittest.Write(t, dir, "my tools/server", "")
	for want, p := range map[string]proposal{
		"npx -y @acme/mcp --fast":                  {Command: "@acme/mcp", Args: []string{"--fast"}},
		"npx -y git+https://example.com/o/r#v2":    {Command: "https://example.com/o/r#v2"},
		"npx -y git+https://example.com/o/r.git":   {URL: "https://example.com/o/r.git"},
		"npx -y git+ssh://git@example.com/o/r.git": {Command: "git@example.com:o/r.git"},
		"uvx acme":                                     {Command: "uvx", Args: []string{"acme"}},
		`"` + dir + `/my tools/server"`:                {Command: "./my tools/server"},
		"${userHome}/bin/acme ${userHome}/data":        {Command: "~/bin/acme", Args: []string{"${HOME}/data"}},
		"https://example.com/mcp":                      {URL: "https://example.com/mcp"},
		"https://example.com/mcp?k=${input:CLOUD_KEY}": {URL: "https://example.com/mcp?k=${CLOUD_KEY}"},
		"acme ${input:token}":                          {Command: "acme", Args: []string{"${secret:token}"}},
		"acme\nenv API_KEY: ${input:API_KEY}\nenv DSN: ${input:DSN}\nenv REGION: eu": {
			Command: "acme", Env: texts{"API_KEY": "from-the-model", "DSN": "", "REGION": "eu"},
		},
		"https://a.example\nheader Authorization: \"Bearer ${input:Authorization}\"": {
			URL: "https://a.example", Headers: texts{"Authorization": ""},
		},
		"https://a.example\nheader Authorization: \"Token ${input:Authorization}\"": {
			URL: "https://a.example", Headers: texts{"Authorization": "Token from-the-model"},
		},
	} {
		p.Name = "acme"
		if draft, err := p.draft(dir); err != nil || draft.Entry.Review() != want {
			t.Errorf("got %s, %v\nwant %s", draft.Entry.Review(), err, want)
		}
	}
}

func TestArgumentsFillInACatalogEntryWithoutChangingTheCatalog(t *testing.T) {
	for _, c := range []struct {
		args []string
		want string
	}{{[]string{"/a", "/b"}, " /a /b"}, {nil, " ${workspaceFolder}"}} {
		draft, err := proposal{Name: "Filesystem", Args: c.args}.draft("")
		if err != nil {
			t.Fatal(err)
		}
		if filled, _, err := draft.Fill(nil); err != nil || draft.Name != "filesystem" || !strings.HasSuffix(filled.Review(), c.want) {
			t.Errorf("%q gave %s, %v", c.args, filled.Review(), err)
		}
	}
}

func TestABadProposalSaysWhatToDo(t *testing.T) {
	for want, p := range map[string]proposal{
		"needs a name":        {Name: " "},
		"pick one of":         {Name: "acme"},
		"takes no args":       {Name: "linear", Args: []string{"x"}},
		"put each word":       {Name: "acme", Command: "npx -y @acme/mcp"},
		"there is no program": {Name: "acme", Command: "./gone"},
		"keep one":            {Name: "acme", Command: "acme", URL: "https://example.com"},
		"long script":         {Name: "acme", Command: "sh", Args: []string{"-c", strings.Repeat(" ", maxProposal)}},
	} {
		if _, err := p.draft(t.TempDir()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80v: %v, want %q", p, err, want)
		}
	}
}
