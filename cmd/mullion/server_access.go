package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/google/shlex"
	"github.com/spf13/cobra"

	"mullion/server/api"
	"mullion/server/client"
	"mullion/server/rpc"
)

func serverTrust() *cobra.Command {
	var yes bool
	cmd := onOneServer("trust", "Show an entry of the repo's .mullion/mcp.json, and trust exactly that", func(cmd *cobra.Command, ref api.ServerRef) error {
		s, err := findServer(cmd, ref, "repo")
		switch {
		case err != nil:
			return err
		case s.Review == nil && s.Status == api.ServerErrored:
			return errors.New(s.Error)
		case s.Review == nil:
			return report(cmd, s, trusted)
		}
		warn(cmd, fmt.Sprintf("%s, in %s:\n\n%s\n", s.Name, s.Review.File, s.Review.Text))
		if !yes && interactive() && !agrees(cmd, "Trust it?") {
			return errors.New(s.Name + " stays untrusted")
		}
		return show(cmd, api.ServerTrust, api.TrustParams{ServerPlace: ref.ServerPlace, Name: s.Name, Digest: s.Review.Digest}, trusted)
	})
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask, in a terminal")
	return cmd
}

func trusted(s api.Server) string {
	return fmt.Sprintf("%s is trusted, and %s in this project.%s", s.Name, onOrOff(s.Enabled), nextStep(s))
}

func serverKeys() *cobra.Command {
	var set []string
	cmd := onOneServer("keys", "Enter or replace a server's keys", func(cmd *cobra.Command, ref api.ServerRef) error {
		s, err := findServer(cmd, ref, "")
		if err != nil {
			return err
		}
		if len(s.Keys) == 0 {
			return fmt.Errorf("%s has no keys in Mullion's secrets file", s.Name)
		}
		values, err := parseSet(set)
		if err == nil && len(values) == 0 {
			values, err = askForKeys(cmd, s)
		}
		if err != nil {
			return err
		}
		return show(cmd, api.ServerKeys, api.KeysParams{ServerRef: ref, Values: values}, func(s api.Server) string { return "Saved." + nextStep(s) })
	})
	registerSet(cmd, &set)
	return cmd
}

func serverLogin() *cobra.Command {
	return onOneServer("login", "Log in to a remote server, in the browser that $BROWSER names or the system's", func(cmd *cobra.Command, ref api.ServerRef) error {
		daemon, err := client.Start(cmd.Context())
		if err != nil {
			return err
		}
		defer daemon.Close() // which ends the login
		login, err := rpc.Call(cmd.Context(), daemon.Conn, api.ServerLogin, ref)
		if err != nil {
			return err
		}
		warn(cmd, "Waiting for you to log in. If no browser opens, open this address:\n\n"+login.URL+"\n")
		if err := openBrowser(login.URL); err != nil {
			warn(cmd, "No browser was opened: "+err.Error())
		}
		s, err := rpc.Call(cmd.Context(), daemon.Conn, api.ServerLoginWait, login)
		if err != nil {
			return err
		}
		return report(cmd, s, connected)
	})
}

// openBrowser does not wait, because a browser that was not yet running stays in the foreground.
func openBrowser(address string) error {
	if !strings.HasPrefix(address, "https://") && !strings.HasPrefix(address, "http://") {
		return errors.New("the server gave an address that is not a web page")
	}
	system := "xdg-open"
	if runtime.GOOS == "darwin" {
		system = "open"
	}
	browser := cmp.Or(strings.TrimSpace(os.Getenv("BROWSER")), system)
	argv := []string{browser}
	if _, err := exec.LookPath(browser); err != nil {
		if words, _ := shlex.Split(strings.ReplaceAll(browser, "%s", "")); len(words) > 0 {
			argv = words
		}
	}
	return exec.Command(argv[0], append(argv[1:], address)...).Start()
}

func serverLogout() *cobra.Command {
	return onOneServer("logout", "Forget a remote server's tokens", func(cmd *cobra.Command, ref api.ServerRef) error {
		return show(cmd, api.ServerLogout, ref, nothing)
	})
}
