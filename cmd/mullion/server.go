package main

import "github.com/spf13/cobra"

func serverCommand() *cobra.Command { return group("server", "") }
