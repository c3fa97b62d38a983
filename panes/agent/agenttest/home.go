package agenttest

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const dummyKey = "sk-ant-dummy-00000000000000000000"

// Options say how the imagined user has set up their CLIs.
type Options struct {
	// Trusted are the folders for which no CLI shows its trust dialog.
	Trusted []string
	// AllowMullion lets the CLIs call Mullion's tools without asking.
	AllowMullion bool
}

// PrepareHome writes each CLI's settings into an empty home folder, and returns the variables that
// make the CLIs in the folder of pinned tools use that home and the model at modelURL.
// Claude Code is set to ask for permissions, as its default needs a real model to decide.
func PrepareHome(home, tools, modelURL string, o Options) (map[string]string, error) {
	for name, content := range settings(modelURL, o) {
		text, isText := content.(string)
		if !isText {
			text = encode(content)
		}
		path := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return nil, err
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	return environment(home, tools, modelURL), nil
}

func settings(modelURL string, o Options) map[string]any {
	claudeProjects, geminiFolders := object{}, object{}
	var codex strings.Builder
	fmt.Fprintf(&codex, `model_provider = "mock"
check_for_update_on_startup = false
[model_providers.mock]
name = "mock"
base_url = "%s/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"
`, modelURL)
	for _, dir := range o.Trusted {
		claudeProjects[dir] = object{"hasTrustDialogAccepted": true}
		geminiFolders[dir] = "TRUST_FOLDER"
		fmt.Fprintf(&codex, "[projects.%q]\ntrust_level = \"trusted\"\n", dir)
	}
	claudePermissions := object{"defaultMode": "manual"}
	if o.AllowMullion {
		claudePermissions["allow"] = []string{"mcp__mullion"}
		codex.WriteString("[mcp_servers.mullion]\ncommand = \"false\"\ndefault_tools_approval_mode = \"approve\"\n")
	}
	files := map[string]any{
		".claude.json": object{
			"hasCompletedOnboarding":               true,
			"hasSeenAutoDefaultNudge":              true,
			"hasResetAutoModeOptInForDefaultOffer": true,
			"customApiKeyResponses":                object{"approved": []string{dummyKey[len(dummyKey)-20:]}},
			"projects":                             claudeProjects,
		},
		".claude/settings.json": object{"permissions": claudePermissions},
		".codex/config.toml":    codex.String(),
		".gemini/settings.json": object{
			"security": object{"auth": object{"selectedType": "gemini-api-key"}},
			"general":  object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
			"privacy":  object{"usageStatisticsEnabled": false},
			"model":    object{"name": "gemini-2.5-flash"},
		},
		".gemini/trustedFolders.json": geminiFolders,
		".config/opencode/opencode.json": object{
			"$schema": "https://opencode.ai/config.json", "share": "disabled", "model": "mock/mock", "enabled_providers": []string{"mock"},
			"permission": object{"bash": "ask"},
			"provider": object{"mock": object{
				"npm":     "@ai-sdk/openai-compatible",
				"options": object{"baseURL": modelURL + "/v1", "apiKey": dummyKey},
				"models":  object{"mock": object{}},
			}},
		},
		".copilot/config.json": object{"trustedFolders": o.Trusted},
		".grok/config.toml": fmt.Sprintf(`[models]
default = "mock"
[model.mock]
model = "mock"
base_url = "%s/v1"
env_key = "MOCK_API_KEY"
`, modelURL),
	}
	var grokFolders strings.Builder
	for _, dir := range o.Trusted {
		fmt.Fprintf(&grokFolders, "[folders.%q]\ntrusted = true\n", dir)
		files[fmt.Sprintf(".kimi-code/workspace-trust/wd_%s_%.6x", filepath.Base(dir), sha256.Sum256([]byte(dir)))] = object{"root": dir, "trustedAt": 1}
	}
	files[".grok/trusted_folders.toml"] = grokFolders.String()
	return files
}

func environment(home, tools, modelURL string) map[string]string {
	v1 := modelURL + "/v1"
	return map[string]string{
		"HOME": home,
		"PATH": fmt.Sprintf("%[1]s/npm/node_modules/.bin:%[1]s/more-agents/node_modules/.bin:%[1]s/conda/bin:/usr/bin:/bin", tools),
		"LANG": "C.UTF-8", "SHELL": "/bin/bash", "MOCK_API_KEY": dummyKey, "npm_config_offline": "true",

		"ANTHROPIC_BASE_URL": modelURL, "ANTHROPIC_API_KEY": dummyKey, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",

		"GOOGLE_GEMINI_BASE_URL": modelURL, "GEMINI_API_KEY": dummyKey,

		"OPENCODE_DISABLE_AUTOUPDATE": "1", "OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",

		"COPILOT_PROVIDER_BASE_URL": v1, "COPILOT_PROVIDER_API_KEY": dummyKey, "COPILOT_MODEL": "mock",
		"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false",

		"KIMI_MODEL_BASE_URL": v1, "KIMI_MODEL_API_KEY": dummyKey, "KIMI_MODEL_NAME": "mock", "KIMI_MODEL_PROVIDER_TYPE": "openai",
		"KIMI_CODE_NO_AUTO_UPDATE": "1", "KIMI_DISABLE_TELEMETRY": "1",

		"GROK_MODELS_BASE_URL": v1, "GROK_XAI_API_BASE_URL": v1, "GROK_CLI_CHAT_PROXY_BASE_URL": v1, "XAI_API_KEY": dummyKey,
		"GROK_DISABLE_AUTOUPDATER": "1", "GROK_TELEMETRY_ENABLED": "0", "GROK_TELEMETRY_TRACE_UPLOAD": "0",
	}
}
