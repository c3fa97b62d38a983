package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mullion/server/api"
)

// paneExceptions says which panes differ from their project, for one server or, with no name, for all.
// Otherwise a server that reads "off" could still be in an agent's hands.
func paneExceptions(cmd *cobra.Command, list api.Servers, name string) (string, error) {
	if len(list.OfPanes) == 0 && !slices.ContainsFunc(list.Servers, func(s api.Server) bool { return len(s.Overrides) > 0 }) {
		return "", nil
	}
	panes, err := call(cmd, api.PaneList, api.None{})
	var text strings.Builder
	for _, pane := range panes {
		for _, s := range list.Servers {
			if on, set := s.Overrides[pane.ID]; set && on != s.Enabled && (name == "" || name == s.Name) {
				fmt.Fprintf(&text, "\n%s is %s in %s, by that pane's switch. To clear it: mullion server reset %[1]s --pane %[4]d",
					s.Name, onOrOff(on), pane.Name, pane.Number)
			}
		}
		for _, s := range list.OfPanes {
			if s.Pane == pane.ID && (name == "" || name == s.Name) {
				fmt.Fprintf(&text, "\n%s has its own %s, which is %s: mullion server list --pane %d", pane.Name, s.Name, onOrOff(s.Enabled), pane.Number)
			}
		}
	}
	return text.String(), err
}
