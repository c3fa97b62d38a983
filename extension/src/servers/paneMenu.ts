import * as vscode from 'vscode';
import type { Pane, Server, ServerPlace } from '../api.gen';
import { plain, type Host } from '../host';
import { restartStale, trust } from './actions';
import { addServer } from './add';
import { describeChoice, describeServer, onOrOff } from './look';

interface Item extends vscode.QuickPickItem {
  run?: () => Promise<unknown>;
}

const separator = (label: string): Item => ({ label, kind: vscode.QuickPickItemKind.Separator });

/** Shows a pane's merged list with where each choice comes from, and lets the user force one on or off. */
export async function choosePaneServers(host: Host, pane: Pane): Promise<void> {
  const place = { pane: pane.id };
  const { servers, others } = await host.daemon.request('mullion/server/list', place);
  const items: Item[] = servers.map((server) => ({
    label: server.name,
    description: server.review ? undefined : describeChoice(server),
    detail: describeServer(server, `${server.scope} scope`),
    iconPath: new vscode.ThemeIcon(
      server.review ? 'workspace-untrusted' : server.enabled ? 'pass-filled' : 'circle-large',
    ),
    run: () => (server.review ? trust(host, place, server) : chooseSwitch(host, pane, server)),
  }));
  if (others.length > 0) items.push(separator(`${plain(pane.agentName)} loads these by itself`));
  for (const name of others) items.push({ label: plain(name), iconPath: new vscode.ThemeIcon('link-external') });
  items.push(separator(''), {
    label: 'Add Server…',
    iconPath: new vscode.ThemeIcon('add'),
    run: () => addServer(host, place),
  });

  const placeHolder = servers.length > 0 ? 'Pick a server to force it on or off' : 'No servers are installed yet';
  const picked = await vscode.window.showQuickPick(items, { title: plain(`MCP Servers of ${pane.name}`), placeHolder });
  await picked?.run?.();
}

async function chooseSwitch(host: Host, pane: Pane, { name, switches }: Server): Promise<void> {
  const followed = onOrOff(switches.project ?? switches.everywhere);
  const items = [
    { label: 'Force On', icon: 'pass-filled', on: true, note: '' },
    { label: 'Force Off', icon: 'circle-slash', on: false, note: '' },
    { label: 'Follow the Project', icon: 'repo', on: undefined, note: `where it is ${followed}` },
  ].map(({ label, icon, on, note }) => ({
    label,
    on,
    iconPath: new vscode.ThemeIcon(icon),
    description: [note, on === switches.pane && '(current)'].filter(Boolean).join(' '),
  }));
  const picked = await vscode.window.showQuickPick(items, { title: plain(`${name} in ${pane.name}`) });
  if (picked) await setSwitch(host, { pane: pane.id }, name, picked.on);
}

/** Sets a switch outside the view, and so says what came of it. */
export async function setSwitch(host: Host, place: ServerPlace, name: string, on: boolean | undefined): Promise<void> {
  const { enabled, restarts } = await host.daemon.request('mullion/server/switch', { ...place, name, on });
  const where = host.panes.get(place.pane ?? '')?.name ?? 'this project';
  const outcome = `${name} is ${onOrOff(enabled)} for ${where}.`;
  const stale = restarts.filter(({ id, elsewhere }) => !elsewhere && (!place.pane || id === place.pane));
  if (stale.length === 0 || !enabled) {
    vscode.window.setStatusBarMessage(plain(outcome), 5000);
    return;
  }
  const names = stale.map((pane) => pane.name).join(', ');
  host.tell('info', `${outcome} Its tools reach ${names} after a restart.`, {
    Restart: () => restartStale(host, stale),
  });
}
