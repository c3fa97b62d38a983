package snippet

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/pelletier/go-toml/v2"
)

// A codexServer is a table under mcp_servers in Codex's config.toml.
type codexServer struct {
	Variables       []any             `toml:"env_vars"`
	BearerVariable  string            `toml:"bearer_token_env_var"`
	HeaderVariables map[string]string `toml:"env_http_headers"`
}

// toml rewrites Codex's tables as JSON, with references for its ways of naming variables.
func (c *collector) toml(name string, text []byte) error {
	var all struct {
		Servers map[string]map[string]any `toml:"mcp_servers" json:"mcpServers"`
	}
	var known struct {
		Servers map[string]codexServer `toml:"mcp_servers"`
	}
	for _, into := range []any{&all, &known} {
		if err := toml.Unmarshal(text, into); err != nil {
			if located, ok := errors.AsType[*toml.DecodeError](err); ok {
				line, _ := located.Position()
				return fmt.Errorf("%s: line %d: %w", name, line, err)
			}
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	for key, server := range known.Servers {
		fields := all.Servers[key]
		set := func(table, name, value string) {
			if _, ok := fields[table].(map[string]any); !ok {
				fields[table] = map[string]any{}
			}
			fields[table].(map[string]any)[name] = value
		}
		for _, passed := range server.Variables {
			if name, ok := passed.(string); ok {
				set("env", name, "${"+name+"}")
			}
		}
		if server.BearerVariable != "" {
			set("http_headers", "Authorization", "Bearer ${"+server.BearerVariable+"}")
		}
		for header, name := range server.HeaderVariables {
			set("http_headers", header, "${"+name+"}")
		}
		for _, used := range []string{"env_vars", "bearer_token_env_var", "env_http_headers"} {
			delete(fields, used)
		}
	}
	converted, err := json.Marshal(all, json.Deterministic(true))
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	c.reader.Converted = true
	return c.json(name, converted)
}
