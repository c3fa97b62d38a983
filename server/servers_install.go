package server

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mullion/panes"
	"mullion/panes/proc"
	"mullion/server/api"
	"mullion/server/gateway"
	"mullion/server/registry"
	"mullion/server/registry/catalog"
	"mullion/server/registry/entry"
	"mullion/server/registry/snippet"
	"mullion/server/rpc"
)

func (d *Daemon) serveInstalls() {
	forAnyone(d, api.ServerCatalog, func(context.Context, *caller, api.None) ([]api.CatalogItem, error) { return catalog.All(), nil })
	forUser(d, api.ServerDraft, d.draftServers)
	forUser(d, api.ServerEdit, onServer(func(_ context.Context, seat registry.Seat, s registry.Server) (api.Draft, error) {
		e, err := d.registry.Editable(seat, s.Name, s.Scope)
		return d.prepare(entry.Draft{Name: s.Name, Entry: e}), err
	}))
	forUser(d, api.ServerImports, d.listImports)
	forUser(d, api.ServerAdd, d.addServer)
	d.tools.AddInstall(d.offerServer)
}

func (d *Daemon) draftServers(_ context.Context, _ *caller, params api.DraftParams) (prepared []api.Draft, err error) {
	drafts, err := readDrafts(params)
	if err != nil {
		return nil, err
	}
	if len(drafts) > 1 && len(params.Env)+len(params.Headers) > 0 {
		return nil, errors.New("that would give the same variables and headers to several servers; name the one that they are for")
	}
	for _, draft := range drafts {
		if draft.Entry, err = draft.Entry.With(params.Env, params.Headers); err != nil {
			return nil, err
		}
		draft.Entry.Share = cmp.Or(params.Share, draft.Entry.Share)
		if err := draft.Entry.Check(); err != nil {
			return nil, fmt.Errorf("%s: %w", draft.Name, err)
		}
		prepared = append(prepared, d.prepare(draft))
	}
	return prepared, nil
}

func readDrafts(params api.DraftParams) ([]entry.Draft, error) {
	if params.Entry != nil {
		e := params.Entry.Split()
		return []entry.Draft{{Name: cmp.Or(params.Name, snippet.NameOf(e)), Entry: e, Inputs: params.Inputs}}, nil
	}
	if params.Snippet == "" && params.Source == "" {
		item, err := catalog.Named(params.Name)
		return []entry.Draft{item.Draft()}, err
	}
	source := cmp.Or(params.Source, "the snippet")
	drafts, err := snippet.Parse(source, params.Snippet)
	if err != nil || params.Name == "" {
		return drafts, err
	}
	var names []string
	for _, draft := range drafts {
		if len(drafts) == 1 || entry.CleanName(draft.Name) == entry.CleanName(params.Name) {
			draft.Name = params.Name
			return []entry.Draft{draft}, nil
		}
		names = append(names, draft.Name)
	}
	return nil, fmt.Errorf("%s has no server %q; it has: %s", source, params.Name, strings.Join(names, ", "))
}

func (d *Daemon) prepare(draft entry.Draft) api.Draft {
	prepared := api.Draft{Draft: d.registry.Prepare(draft)}
	prepared.Share, prepared.KeyURL = registry.Defaults(prepared.Entry)
	prepared.Review = prepared.Entry.Review()
	return prepared
}

func (d *Daemon) addServer(ctx context.Context, c *caller, params api.AddServerParams) (api.Server, error) {
	seat, err := c.seat(ctx, params.ServerPlace)
	if err != nil {
		return api.Server{}, err
	}
	in := registry.Installation{
		Name: params.Name, Scope: params.Scope, Entry: params.Entry, Inputs: params.Inputs, Values: params.Values, Replace: params.Replace,
	}
	if params.Import != "" {
		offers, _ := importsOf(c, seat)
		i := slices.IndexFunc(offers, func(offer snippet.Offer) bool { return importID(offer) == params.Import })
		if i < 0 {
			return api.Server{}, fmt.Errorf("%s has changed since it was offered; import again", params.Name)
		}
		in.Entry, in.Inputs = offers[i].Entry, offers[i].Inputs
	}
	if params.Unchecked {
		s, err := d.registry.Install(ctx, seat, in, nil)
		return d.serverAfter(err, seat, s.Name, s.Scope)
	}
	var status gateway.Status
	s, err := d.registry.Install(ctx, seat, in, func(ctx context.Context, s registry.Server) error {
		status = d.gateway.Validate(ctx, seat, s)
		if err := startFailure(s, status); err != nil && ctx.Err() == nil {
			return fmt.Errorf("%s was not saved, because it did not connect: %w\nIts whole log: mullion server logs %[1]s", s.Name, err)
		}
		return nil
	})
	return d.withStatus(seat, s, status), err
}

func importsOf(c *caller, seat registry.Seat) ([]snippet.Offer, []error) {
	env := c.environ()
	return snippet.Import(func(name string) string { return proc.Getenv(env, name) }, seat.Checkout)
}

func importID(offer snippet.Offer) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v", offer)))
}

func (d *Daemon) listImports(ctx context.Context, c *caller, place api.ServerPlace) (imports api.Imports, err error) {
	seat, err := c.seat(ctx, place)
	if err != nil {
		return imports, err
	}
	offers, failures := importsOf(c, seat)
	for _, failure := range failures {
		imports.Failures = append(imports.Failures, failure.Error())
	}
	for _, offer := range offers {
		draft := d.prepare(offer.Draft)
		listed := api.Import{
			ID: importID(offer), Name: draft.Name, From: offer.Tool, File: offer.File, Scope: registry.ScopeUser,
			InRepo: offer.InRepo, Summary: draft.Entry.Summary(), Inputs: draft.Inputs, Notes: draft.Notes,
		}
		if offer.OfProject {
			listed.Scope = registry.ScopeProject
		}
		if offer.InRepo {
			listed.Summary = draft.Review
		}
		_, err := d.registry.Server(seat, listed.Name, listed.Scope)
		listed.Installed = err == nil
		imports.Offers = append(imports.Offers, listed)
	}
	return imports, nil
}

// offerServer shows the user a server that a pane's agent wants, in the form where they check its command,
// type its keys and install it. The result is for the agent. Nothing is run or saved but by that form.
func (d *Daemon) offerServer(ctx context.Context, pane *panes.Pane, draft entry.Draft, scope registry.Scope) (string, error) {
	if err := draft.Entry.Check(); err != nil {
		return "", fmt.Errorf("%s: %w", draft.Name, err)
	}
	// Under a name that is taken, the agent's command would get that server's switches.
	if s, err := d.registry.Server(seatOf(pane), entry.CleanName(draft.Name), ""); err == nil {
		if s.Usable() {
			return "", fmt.Errorf("%s is already installed, and on for you; its tools are named %[1]s_*", s.Name)
		}
		return "", fmt.Errorf("%s is already installed, but you cannot use it; ask the user to switch it on under MCP Servers", s.Name)
	}
	window := d.workspaces.Get(pane.Workspace).Window()
	if window == nil {
		return "", errors.New("the user has to confirm this in the editor, and no window shows this workspace; ask them to open one, or to run `mullion server add` themselves")
	}
	proposal := api.Proposal{Pane: pane.ID, Scope: cmp.Or(scope, registry.ScopeUser), Draft: d.prepare(draft)}
	answer, err := rpc.Call(ctx, window.Conn, api.ServerPropose, proposal)
	if err == nil && answer.Name == "" {
		return "", fmt.Errorf("the user did not install %s; do not try again unless they ask", proposal.Draft.Name)
	}
	s, err := d.serverAfter(err, seatOf(pane), answer.Name, "")
	if err != nil {
		return "", err
	}
	text := fmt.Sprintf("The user installed %s: connected · %d tools.", s.Name, s.Tools)
	if s.Status == api.ServerNeedsAuth {
		text = fmt.Sprintf("The user installed %s, and has yet to log in to it.", s.Name)
	}
	switch {
	case !s.Enabled:
		return text + " It is off for you until the user switches it on.", nil
	case slices.Contains(d.gateway.StalePanes(), pane.ID):
		return text + " It is on for you; its tools appear after the user restarts your pane.", nil
	}
	return fmt.Sprintf("%s It is on for you; its tools are named %s_*.", text, s.Name), nil
}
