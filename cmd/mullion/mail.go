package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mullion/panes/mail"
	"mullion/server/api"
)

func paneSend() *cobra.Command {
	var queue bool
	cmd := &cobra.Command{
		Use: "send PANE TEXT", Short: "Send an agent a message, if it is idle", Args: takes(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := textOf(args[1])
			if err != nil {
				return err
			}
			receipt, err := call(cmd, api.PaneSend, api.SendParams{PaneRef: ref(args), Text: text, Queue: queue})
			if err != nil {
				return err
			}
			outcome := fmt.Sprintf("%s: %s", receipt.Status, receipt.Reason)
			if receipt.Status == mail.Refused || receipt.Status == mail.Unconfirmed {
				_ = report(cmd, receipt, nothing) // the failure below matters more
				return fmt.Errorf("%s", outcome)
			}
			return report(cmd, receipt, func(r api.Receipt) string { return r.ID + " " + outcome })
		},
	}
	cmd.Flags().BoolVar(&queue, "queue", false, "if it is not idle, deliver the message when it next is")
	return cmd
}

func mailCommand() *cobra.Command {
	return group("mail", "See and steer the messages between panes",
		&cobra.Command{
			Use: "list", Short: "List waiting, unconfirmed and recent messages", Args: takes(0, 0),
			RunE: func(cmd *cobra.Command, _ []string) error {
				all, err := call(cmd, api.MailList, api.None{})
				if err != nil {
					return err
				}
				return report(cmd, all.Messages, func([]api.Message) string { return mailTable(all) })
			},
		},
		&cobra.Command{
			Use: "withdraw ID", Short: "Take back a waiting message, or dismiss an unconfirmed one", Args: takes(1, 1),
			RunE: func(cmd *cobra.Command, args []string) error {
				return show(cmd, api.MailWithdraw, api.MessageRef{ID: args[0]}, nothing)
			},
		},
		&cobra.Command{
			Use: "release PANE", Short: "Let go of a pane's messages that wait for your word, and lift its pauses", Args: takes(1, 1),
			RunE: func(cmd *cobra.Command, args []string) error { return show(cmd, api.MailRelease, ref(args), nothing) },
		})
}

func mailTable(all api.Mail) string {
	if len(all.Messages) == 0 {
		return "No messages."
	}
	var rows [][]string
	for _, m := range all.Messages {
		age := time.Since(m.Sent).Round(time.Second).String()
		rows = append(rows, []string{m.ID, age, m.From.String(), m.To.String(), fmt.Sprintf("%.40s", m.Text), string(m.Status), m.Reason})
	}
	lines := []string{table([]string{"ID", "AGE", "FROM", "TO", "TEXT", "STATUS", "REASON"}, rows)}
	for _, pause := range all.Pauses {
		lines = append(lines, "Paused: "+pause.Reason)
	}
	return strings.Join(lines, "\n")
}
