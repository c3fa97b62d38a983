package main

import (
	"bufio"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"mullion/server/api"
)

func interactive() bool { return term.IsTerminal(int(os.Stdin.Fd())) }

// prompt reads a line from the terminal.
func prompt(cmd *cobra.Command, question string, masked bool) (string, error) {
	fmt.Fprint(cmd.ErrOrStderr(), printable(question)+" ")
	if masked {
		defer warn(cmd, "")
		line, err := term.ReadPassword(int(os.Stdin.Fd()))
		return string(line), err
	}
	line, err := bufio.NewReader(os.Stdin).ReadString('\n')
	return strings.TrimSpace(line), err
}

func agrees(cmd *cobra.Command, question string) bool {
	reply, _ := prompt(cmd, question+" [y/N]", false)
	return strings.EqualFold(reply, "y") || strings.EqualFold(reply, "yes")
}

func registerSet(cmd *cobra.Command, set *[]string) {
	cmd.Flags().StringArrayVar(set, "set", nil, "answer a question, as `ID=VALUE`; the value - is read from standard input")
}

func parseSet(pairs []string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range pairs {
		id, value, found := strings.Cut(pair, "=")
		if !found {
			return nil, errors.New("--set takes ID=VALUE")
		}
		var err error
		if values[id], err = textOf(value); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// answer gets each input from --set, from the variable that it stands for, or from the user.
func answer(cmd *cobra.Command, server string, inputs []api.ServerInput, given map[string]string) (values map[string]string, err error) {
	values = map[string]string{}
	var lacking []string
	for _, input := range inputs {
		value, known := given[input.ID]
		if !known && input.Variable {
			value, known = os.LookupEnv(input.ID)
		}
		question := input.Label
		if input.Link != "" {
			question += " (from " + input.Link + ")"
		}
		required := !input.Optional && input.Default == ""
		switch {
		case known:
		case interactive():
			if !required {
				question += " [Enter to skip]"
			}
			if value, err = prompt(cmd, server+": "+question+":", input.Secret); err != nil {
				return nil, err
			}
		case required:
			lacking = append(lacking, fmt.Sprintf("%s: --set %s=VALUE", question, input.ID))
		}
		values[input.ID] = value
	}
	if len(lacking) > 0 {
		return nil, fmt.Errorf("%s was not saved, because it needs values; run this in a terminal to be asked, or give them:\n  %s", server, strings.Join(lacking, "\n  "))
	}
	return values, nil
}

func askForKeys(cmd *cobra.Command, s api.Server) (map[string]string, error) {
	var inputs []api.ServerInput
	for _, id := range s.Keys {
		inputs = append(inputs, api.ServerInput{ID: id, Label: id, Secret: true, Link: s.KeyURL, Optional: interactive() && !slices.Contains(s.Missing, id)})
	}
	values, err := answer(cmd, s.Name, inputs, nil)
	maps.DeleteFunc(values, func(_, value string) bool { return value == "" })
	return values, err
}
