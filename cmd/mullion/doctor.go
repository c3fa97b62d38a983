package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"mullion/server/api"
)

func doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use: "doctor", Short: "Check what Mullion depends on, and say how to fix it", Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			checks, err := call(cmd, api.Doctor, api.None{})
			if err != nil {
				return err
			}
			if err := report(cmd, checks, checkTable); err != nil {
				return err
			}
			if slices.ContainsFunc(checks, func(c api.Check) bool { return c.Status == api.CheckFailed }) {
				return errors.New("some checks failed")
			}
			return nil
		},
	}
}

func checkTable(checks []api.Check) string {
	var rows [][]string
	for _, check := range checks {
		rows = append(rows, []string{string(check.Status), check.Name, check.Detail})
		if check.Fix != "" {
			rows = append(rows, []string{"", "", "→ " + check.Fix})
		}
	}
	return table(nil, rows)
}
