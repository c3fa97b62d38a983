import * as vscode from 'vscode';
import type { Server, ServerInput, ServerPlace, ServerRef, StalePane } from '../api.gen';
import { confirm, plain, type Host } from '../host';
import { ServerForm } from './form';
import type { ServerList } from './list';
import { showLog } from './log';
import { logIn } from './login';
import { describeServer, statusIcon } from './look';
import { connected, connecting } from './progress';
import type { Row } from './view';

/** Registers the commands that act on the server of a row, or on one that the user picks. */
export function registerActions(host: Host, list: ServerList): void {
  const { daemon } = host;
  const action = (
    id: string,
    only: (s: Server) => unknown,
    run: (ref: ServerRef, server: Server) => Promise<unknown>,
  ) => {
    host.command(`mullion.${id}`, async (row?: Row) => {
      const server = row?.server ?? (await pickServer(host, list.all.filter(only)));
      if (server) await run(list.refOf(server), server);
    });
  };
  const trusted = ({ status }: Server) => status !== 'untrusted';
  const remote = (server: Server) => server.remote;

  action('serverLog', trusted, (ref) => showLog(ref));
  action('serverLogin', remote, (ref) => logIn(host, ref));
  action('serverLogout', remote, (ref) => daemon.request('mullion/server/logout', ref));
  action(
    'serverKeys',
    (server) => trusted(server) && server.keys,
    (ref, server) => enterKeys(host, ref, server),
  );
  action(
    'trustServer',
    (server) => server.review,
    (ref, server) => trust(host, ref, server),
  );
  action('restartServer', trusted, async (ref) => {
    const server = await connecting(ref.name, (token) => daemon.request('mullion/server/restart', ref, token));
    vscode.window.setStatusBarMessage(`${server.name}: ${connected(server)}`, 5000);
  });
  action('editServer', Boolean, async (ref, server) => {
    // The repo's file is the team's, and an entry that cannot be read cannot fill a form.
    if (server.file && (server.scope === 'repo' || !server.summary))
      await vscode.window.showTextDocument(vscode.Uri.file(server.file));
    else new ServerForm(host, ref, { drafts: [await daemon.request('mullion/server/edit', ref)], edit: server.scope });
  });
  action('removeServer', trusted, async (ref, { name, scope }) => {
    const agreed = await (scope === 'repo'
      ? confirm(
          `Stop trusting ${name}?`,
          "Agents lose it at once. Its entry stays in the repo's file.",
          'Stop Trusting',
        )
      : confirm(`Remove ${name}?`, 'Agents lose it at once. Its keys and its login are deleted too.', 'Remove'));
    if (agreed) await daemon.request('mullion/server/remove', ref);
  });
  host.command('mullion.restartForServers', () => restartStale(host, list.current.restarts));
}

async function pickServer(host: Host, servers: Server[]): Promise<Server | undefined> {
  if (servers.length === 0) {
    host.tell('info', 'That applies to none of the servers.');
    return undefined;
  }
  const items = servers.map((s) => ({
    label: s.name,
    description: describeServer(s),
    iconPath: statusIcon(s),
    server: s,
  }));
  return (await vscode.window.showQuickPick(items, { placeHolder: 'Which server?' }))?.server;
}

/** Restarts this workspace's agents among these: the idle ones at once, and the rest if the user agrees. */
export async function restartStale(host: Host, stale: StalePane[]): Promise<void> {
  const panes = stale.flatMap(({ id }) => host.panes.get(id) ?? []);
  const occupied = panes.filter(({ state, draft }) => state !== 'idle' || draft);
  const restarted = host.restart(panes.filter((pane) => !occupied.includes(pane)));
  const names = occupied.map(({ name }) => name).join(', ');
  const detail = 'Work under way and unsent text are lost. The conversation is resumed.';
  if (names && (await confirm(`Restart ${names} in the middle of work?`, detail, 'Restart')))
    await host.restart(occupied);
  await restarted;
}

/** Asks for each input in turn. Dismissing one cancels the command. */
export async function askFor(server: string, inputs: ServerInput[]): Promise<Record<string, string>> {
  const values: Record<string, string> = {};
  for (const { id, label, secret, optional, link, default: fallback } of inputs) {
    const value = await vscode.window.showInputBox({
      title: plain(`${server}: ${label}`),
      prompt: link && plain(`Get one at ${link}`),
      placeHolder: optional ? 'Optional' : fallback,
      password: secret,
      ignoreFocusOut: true, // The key is in another window.
      validateInput: (text) => (text.trim() || optional || fallback ? undefined : 'This is needed.'),
    });
    if (value === undefined) throw new vscode.CancellationError();
    if (value) values[id] = value;
  }
  return values;
}

async function enterKeys(host: Host, ref: ServerRef, { name, keys = [], missing, keyUrl }: Server): Promise<void> {
  const inputs = (missing ?? keys).map((id) => ({ id, label: id, secret: true, optional: !missing, link: keyUrl }));
  await host.daemon.request('mullion/server/keys', { ...ref, values: await askFor(name, inputs) });
}

/** Shows a repo's entry, and says whether the user has trusted it. */
export async function trust(host: Host, place: ServerPlace, { name, review }: Server): Promise<boolean> {
  if (!review) return true;
  const detail = `${review.text}\n\nThis comes from ${review.file} and runs with your rights. If it changes, you are asked again.`;
  if (!(await confirm(`Trust ${name}?`, detail, 'Trust'))) return false;
  const server = await host.daemon.request('mullion/server/trust', { ...place, name, digest: review.digest });
  if (server.missing) await enterKeys(host, { ...place, name, scope: 'repo' }, server);
  return true;
}
