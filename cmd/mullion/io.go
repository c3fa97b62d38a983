package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"mullion/server/api"
	"mullion/server/client"
	"mullion/server/config"
	"mullion/server/rpc"
)

// call makes one request, starting the daemon if need be.
func call[P, R any](cmd *cobra.Command, method api.Request[P, R], params P) (result R, err error) {
	daemon, err := client.Start(cmd.Context())
	if err != nil {
		return result, err
	}
	defer daemon.Close()
	if daemon.Daemon.Protocol != api.Protocol {
		return result, fmt.Errorf("this is Mullion %s, and the running daemon is %s; use %s, or `mullion daemon stop` and then `mullion pane resume`",
			api.Version, daemon.Daemon.Version, daemon.Daemon.Binary)
	}
	return rpc.Call(cmd.Context(), daemon.Conn, method, params)
}

// show makes one request and reports its result.
func show[P, R any](cmd *cobra.Command, method api.Request[P, R], params P, forPeople func(R) string) error {
	result, err := call(cmd, method, params)
	if err != nil {
		return err
	}
	return report(cmd, result, forPeople)
}

// report prints a result as JSON or, by default, for people.
func report[R any](cmd *cobra.Command, result R, forPeople func(R) string) error {
	var text string
	if asJSON, _ := cmd.Flags().GetBool("json"); asJSON {
		data, err := json.Marshal(result, jsontext.WithIndent("  "), json.Deterministic(true))
		if err != nil {
			return err
		}
		text = string(data)
	} else if text = strings.TrimRight(printable(forPeople(result)), "\n"); text == "" {
		return nil
	}
	_, err := io.WriteString(cmd.OutOrStdout(), text+"\n")
	return err
}

// nothing is the report of a command whose success needs no words.
func nothing[R any](R) string { return "" }

// printable keeps text from agents and servers from acting on the user's terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// table aligns rows under a header, by the width that a terminal gives them. Each cell stays on one line.
func table(header []string, rows [][]string) string {
	if header != nil {
		rows = append([][]string{header}, rows...)
	}
	oneLine := strings.NewReplacer("\t", " ", "\n", " ")
	widths := map[int]int{}
	for _, row := range rows {
		for i := range row {
			row[i] = oneLine.Replace(printable(row[i]))
			widths[i] = max(widths[i], ansi.StringWidth(row[i]))
		}
	}
	var out strings.Builder
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(cell + strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)+2))
		}
		fmt.Fprintln(&out, strings.TrimRight(line.String(), " "))
	}
	return out.String()
}

// textOf is a TEXT argument, which is read from standard input when it is "-".
func textOf(argument string) (string, error) {
	if argument != "-" {
		return argument, nil
	}
	text, err := config.ReadFrom("standard input", os.Stdin)
	return string(text), err
}
