package registry

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mullion/server/registry/catalog"
	"mullion/server/registry/entry"
)

// A resolution is the key of a definition as one checkout has it, before switches are applied.
type resolution struct {
	owner          owner
	scope          Scope
	name, checkout string
}

// A view is one state of the registry, to be read without its lock: resolving may wait for the keyring or the login shell.
type view struct {
	*Registry
	seat     Seat
	verdicts map[string]verdict
	resolved *sync.Map
}

func (r *Registry) view(seat Seat) view { return view{r, seat, r.switches(seat), r.resolved} }

func (v view) server(d definition) Server {
	key := resolution{v.seat.owner(d.scope), d.scope, d.name, v.seat.Checkout}
	found, ok := v.resolved.Load(key)
	if !ok {
		found, _ = v.resolved.LoadOrStore(key, v.complete(v.seat, d))
	}
	s, switches := found.(Server), v.verdicts[d.name]
	s.Enabled, s.DecidedBy, s.OffTools = switches.on, switches.by, slices.Sorted(maps.Keys(switches.offTools))
	return s
}

// complete joins a definition with its secrets.
func (r *Registry) complete(seat Seat, d definition) Server {
	s := describe(d)
	err := d.err
	if err == nil && !d.untrusted {
		var keys map[string]string
		if keys, err = r.keysOf(seat, d); err == nil {
			err = r.resolve(&s, seat, d.entry, keys)
		}
	}
	if err != nil {
		s.Problem = err.Error()
	}
	return s
}

func (r *Registry) keysOf(seat Seat, d definition) (map[string]string, error) {
	if len(d.entry.Keys()) == 0 {
		return map[string]string{}, nil
	}
	return r.secrets.Group(seat.secretsOf(d.scope, d.name))
}

// describe fills in what can be said about an entry without its secrets.
func describe(d definition) Server {
	s := Server{Name: d.name, Scope: d.scope, Untrusted: d.untrusted, Share: ShareWorktree}
	if d.err != nil {
		return s
	}
	s.Summary, s.Keys = d.entry.Summary(), d.entry.Keys()
	s.Share, s.KeyURL = Defaults(d.entry)
	return s
}

// Defaults says who shares an entry's process, and where its key comes from if the catalog knows.
func Defaults(e entry.Entry) (share Share, keyURL string) {
	item, _ := catalog.Match(e)
	share = cmp.Or(item.Entry.Share, ShareWorktree)
	// A relative path means the checkout, whatever the package.
	relative := func(arg string) bool { return arg == "." || strings.Contains(arg, "./") }
	if e.URL != "" {
		share = ShareAll
	} else if share == ShareAll && slices.ContainsFunc(e.Args, relative) {
		share = ShareWorktree
	}
	return cmp.Or(e.Share, share), item.KeyURL()
}

// resolve sets the server's Definition, or says what stands in the way.
func (r *Registry) resolve(s *Server, seat Seat, e entry.Entry, keys map[string]string) error {
	var failure error
	e = e.Map(expandTilde).Expand(func(_ entry.Field, ref entry.Reference) string {
		if !ref.IsKey() {
			value, err := r.lookUp(seat, ref)
			failure = cmp.Or(failure, err)
			return value
		}
		value, given := keys[ref.Name]
		if !given && !slices.Contains(s.Missing, ref.Name) {
			s.Missing = append(s.Missing, ref.Name)
		}
		r.secrets.Suspect(value)
		return value
	})
	certain, suspected := e.Sensitive()
	r.secrets.Conceal(certain...)
	r.secrets.Suspect(suspected...)
	if len(s.Missing) > 0 {
		return fmt.Errorf("%s needs a value for %s; give it with `mullion server keys %[1]s`", s.Name, strings.Join(s.Missing, ", "))
	}
	if err := cmp.Or(failure, checkResolved(e)); err != nil {
		return fmt.Errorf("%s: %w", s.Name, err)
	}
	if e.Cwd != "" && !filepath.IsAbs(e.Cwd) {
		e.Cwd = filepath.Join(seat.Checkout, e.Cwd)
	}
	s.Definition = Definition{
		Transport: e.Transport(), Command: e.Command, Args: e.Args, Env: e.Env, Cwd: e.Cwd,
		URL: e.URL, Headers: e.Headers, OAuth: e.OAuth,
		OwnRoots: namesFolders(e, cmp.Or(e.Cwd, seat.Checkout)),
	}
	return nil
}

// expandTilde does what the shell would have done for the author of a README.
func expandTilde(field entry.Field, value string) string {
	if field.Part != entry.InHeader && (value == "~" || strings.HasPrefix(value, "~/")) {
		return "${userHome}" + value[1:]
	}
	return value
}

func (r *Registry) lookUp(seat Seat, ref entry.Reference) (string, error) {
	switch {
	case ref.Source == entry.FromCatalog:
		return catalog.File(filepath.Join(r.config.StateDir, "catalog"), ref.Name)
	case ref.Source == entry.FromEnv:
		value, set := r.variable(ref.Name)
		if !set && !ref.HasDefault {
			return "", fmt.Errorf("your login shell does not set %s; export it there and restart Mullion, or edit the server and enter the value", ref.Name)
		}
		return cmp.Or(value, ref.Default), nil
	case ref.Name == "userHome":
		return os.UserHomeDir()
	case seat.Checkout == "":
		return "", fmt.Errorf("%s needs an open folder", ref.Text)
	case ref.Name == "workspaceFolderBasename":
		return filepath.Base(seat.Checkout), nil
	default:
		return seat.Checkout, nil
	}
}

func (r *Registry) variable(name string) (string, bool) {
	if r.config.Environ != nil {
		for _, pair := range slices.Backward(r.config.Environ()) {
			if value, found := strings.CutPrefix(pair, name+"="); found {
				return value, true
			}
		}
	}
	return "", false
}

func checkResolved(e entry.Entry) error {
	if e.Transport() == Stdio {
		return nil
	}
	if u, err := url.Parse(e.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("its URL must start with https:// or http://, followed by a host")
	}
	for name, value := range e.Headers {
		if strings.ContainsAny(value, "\r\n\x00") {
			return fmt.Errorf("its %s header holds a line break or a NUL; enter it again", name)
		}
	}
	return nil
}

// namesFolders reports whether the arguments say which folders the server may use.
// Some servers would let Mullion's roots replace those, and so reach more than the user meant.
func namesFolders(e entry.Entry, cwd string) (named bool) {
	item, _ := catalog.Match(e)
	e.Map(func(field entry.Field, arg string) string {
		flag := field.Name
		if before, after, joined := strings.Cut(arg, "="); joined && strings.HasPrefix(arg, "-") {
			flag, arg = before, after
		}
		// These tell a runner where the server's own code is.
		if field.Part != entry.InArg || slices.Contains([]string{"--directory", "--project", "--prefix", "--from"}, flag) {
			return arg
		}
		path := arg
		if !filepath.IsAbs(path) {
			path = filepath.Join(cwd, path)
		}
		info, err := os.Stat(path)
		// A folder of the filesystem server counts while it is missing, as on a drive that is not mounted.
		named = named || err == nil && info.IsDir() || err != nil && item.Name == "filesystem" && filepath.IsAbs(arg)
		return arg
	})
	return named
}
