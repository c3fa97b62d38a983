package main

import "github.com/spf13/cobra"

func paneSend() *cobra.Command { return group("send", "") }

func mailCommand() *cobra.Command { return group("mail", "") }
