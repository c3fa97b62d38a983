package gateway

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"mullion/server/registry"
	"mullion/server/upstream"
)

// maxName leaves room for "mcp__mullion__" within the 64 characters that model APIs take.
const maxName = 50

// A namer gives tools and prompts the names that agents see.
//
// A name depends on which servers are defined, never on which are on or on
// what another server lists. So a name that an agent has learnt cannot come to
// mean another server's tool when a switch is flipped.
type namer struct {
	servers   map[string]bool
	isBuiltin func(name string) bool
}

func (g *Gateway) namer(defined []registry.Server) namer {
	n := namer{map[string]bool{}, g.isBuiltin}
	for _, entry := range defined {
		n.servers[entry.Name] = true
	}
	return n
}

// names returns a name for each of a server's items.
func (n namer) names(server string, items []upstream.Item) []string {
	names, claims := make([]string, len(items)), make(map[string]int, len(items))
	for i, item := range items {
		names[i] = sanitize(server + "_" + item.Key)
		claims[names[i]]++
	}
	for i, name := range names {
		collides := claims[name] > 1 && name != server+"_"+items[i].Key
		vanished := name == server // nothing of its own name could be kept
		if collides || vanished || len(name) > maxName || n.isBuiltin(name) || len(n.owner(name)) > len(server) {
			sum := sha256.Sum256([]byte(server + "\x00" + items[i].Key))
			suffix := fmt.Sprintf("_%x", sum[:4])
			names[i] = strings.TrimRight(name[:min(len(name), maxName-len(suffix))], "_") + suffix
		}
	}
	return names
}

// owner returns the longest name of a server that a listed name starts with, or "".
func (n namer) owner(name string) string {
	for {
		end := strings.LastIndexByte(name, '_')
		if end < 0 {
			return ""
		}
		if name = name[:end]; n.servers[name] {
			return name
		}
	}
}

// sanitize keeps letters, digits and hyphens, and turns each run of anything else into one underscore.
func sanitize(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-'
	}), "_")
}
