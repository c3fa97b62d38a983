import * as vscode from 'vscode';
import type { Import, Proposal, ProposalAnswer, ServerPlace } from '../api.gen';
import { confirm, oneLine, type Host } from '../host';
import { askFor } from './actions';
import { ServerForm } from './form';
import { logIn } from './login';
import { setSwitch } from './paneMenu';
import { connected, connecting } from './progress';

/** Offers the form, an import and the catalog. */
export async function addServer(host: Host, place: ServerPlace): Promise<void> {
  const catalog = await host.daemon.request('mullion/server/catalog', {});
  const item = (label: string, description: string, icon: string, run: () => unknown) => {
    return { label, description, iconPath: new vscode.ThemeIcon(icon), run };
  };
  const fromCatalog = async (name: string) => {
    return new ServerForm(host, place, { drafts: await host.daemon.request('mullion/server/draft', { name }) });
  };
  const items: (vscode.QuickPickItem & { run?: () => unknown })[] = [
    item('Paste or Enter a Server…', 'a snippet from a README, a command or a URL', 'edit', () => {
      return new ServerForm(host, place, { drafts: [] });
    }),
    item('Import…', 'from Claude Code, Codex, Gemini, Cursor or VS Code', 'desktop-download', () =>
      importServers(host, place),
    ),
    { label: 'Catalog', kind: vscode.QuickPickItemKind.Separator },
    ...catalog.map(({ name, description, entry }) =>
      item(name, description, entry.url ? 'cloud' : 'package', () => fromCatalog(name)),
    ),
  ];
  const picked = await vscode.window.showQuickPick(items, { title: 'Add Server', matchOnDescription: true });
  await picked?.run?.();
}

export async function importServers(host: Host, place: ServerPlace): Promise<void> {
  const { offers, failures } = await host.daemon.request('mullion/server/imports', place);
  for (const failure of failures) host.tell('warning', failure);
  const items = offers
    .filter(({ installed }) => !installed)
    .map((offer) => ({
      label: offer.name,
      description: offer.from + (offer.inRepo ? ', in this checkout' : ''),
      detail: oneLine(offer.summary),
      offer,
    }));
  if (items.length === 0) {
    host.tell('info', 'Claude Code, Codex, Gemini, Cursor and VS Code have no servers that Mullion lacks.');
    return;
  }
  const placeHolder = "Each is started once, to check it. The other tools' files stay as they are.";
  const picked = await vscode.window.showQuickPick(items, { title: 'Import Servers', placeHolder, canPickMany: true });
  for (const { offer } of picked ?? []) await host.guard(() => importOne(host, place, offer));
}

async function importOne(host: Host, place: ServerPlace, { id, name, scope, inRepo, file, summary, inputs }: Import) {
  const detail = `${summary}\n\nThis came with the checkout, in ${file}, and runs with your rights.`;
  if (inRepo && !(await confirm(`Run ${name}?`, detail, 'Run'))) return;
  const params = { ...place, name, scope, import: id, values: await askFor(name, inputs) };
  const server = await connecting(name, (token) => host.daemon.request('mullion/server/add', params, token));
  host.tell('info', `${name}: ${connected(server)}`, {
    ...(server.status === 'needs-auth' && { 'Log In': () => logIn(host, { ...place, name, scope }) }),
    'Switch On': () => setSwitch(host, place, name, true),
  });
}

/** Shows a server that an agent asks for, without taking the keyboard. The agent waits until the form is closed. */
export async function considerProposal(
  host: Host,
  proposal: Proposal,
  token: vscode.CancellationToken,
): Promise<ProposalAnswer> {
  const asker = host.panes.get(proposal.pane)?.name ?? 'An agent';
  const form = new ServerForm(
    host,
    { pane: proposal.pane },
    { drafts: [proposal.draft], asker, scope: proposal.scope },
  );
  token.onCancellationRequested(() => form.withdraw());
  return { name: await form.closed };
}
