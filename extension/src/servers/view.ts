import path from 'node:path';
import * as vscode from 'vscode';
import type { Server, Servers, SwitchParams } from '../api.gen';
import { amber, counted, icon, oneLine, red, RowView, type Host, type ViewRow } from '../host';
import { trust } from './actions';
import type { ServerList } from './list';
import { describeChoice, describeServer, onOrOff, statusIcon, statusWord } from './look';

const { Collapsed, None } = vscode.TreeItemCollapsibleState;
const { Checked, Unchecked } = vscode.TreeItemCheckboxState;
const sharing = {
  all: 'All panes share one process',
  worktree: 'One process for each checkout',
  pane: 'One process for each pane',
};

export interface Row extends ViewRow {
  server?: Server;
  /** The switch that its checkbox sets, and that resetting it clears. */
  control?: SwitchParams;
}

export function showServersView(host: Host, list: ServerList): void {
  const rows = new RowView<Row>(host, 'mullion.servers');
  const view = rows.tree;
  const set = async ({ control, server }: Row, on?: boolean) => {
    let done = false;
    try {
      if (!control || (server && !(await trust(host, control, server)))) return;
      await host.daemon.request('mullion/server/switch', { ...control, on });
      done = true;
    } finally {
      // VS Code has ticked the row already.
      if (!done) rows.redraw();
      await list.load();
    }
  };
  host.own(
    view.onDidChangeCheckboxState(async ({ items }) => {
      for (const [row, state] of items) await host.guard(() => set(row, state === Checked));
    }),
    list.onDidChange(() => {
      rows.show(topRows(host, list));
      view.description = list.project?.name;
      const stale = list.current.restarts.some(({ elsewhere }) => !elsewhere);
      void vscode.commands.executeCommand('setContext', 'mullion.staleAgents', stale);
      void vscode.commands.executeCommand('setContext', 'mullion.severalProjects', list.project !== undefined);
    }),
  );
  host.command('mullion.resetSwitch', (row?: Row) => row && set(row));
}

function topRows(host: Host, list: ServerList): Row[] {
  return [
    ...restartRows(list.current),
    ...list.current.diagnostics.map(({ file, line, message }): Row => {
      const selection = new vscode.Range((line ?? 1) - 1, 0, (line ?? 1) - 1, 0);
      return {
        label: path.basename(file) + (line ? `:${line}` : ''),
        description: oneLine(message.replace(`${file}: `, '')),
        tooltip: line ? `${file}: line ${line}: ${message}` : message,
        iconPath: line ? icon('warning', amber) : icon('error', red),
        command: { title: 'Open', command: 'vscode.open', arguments: [vscode.Uri.file(file), { selection }] },
      };
    }),
    ...list.all.map((server) => serverRow(host, list, server)),
  ];
}

function restartRows({ restarts }: Servers): Row[] {
  return [...new Set(restarts.map(({ elsewhere }) => elsewhere))].sort().map((folder) => {
    const names = restarts.flatMap(({ name, elsewhere }) => (elsewhere === folder ? [name] : [])).join(', ');
    if (folder) {
      return {
        label: `${names} in ${path.basename(folder)}`,
        description: 'switch there to apply',
        tooltip: `The new tools reach ${names} after a restart, from the window of ${folder}.`,
        iconPath: icon('multiple-windows'),
      };
    }
    return {
      label: `Restart ${names}`,
      description: 'to apply changes',
      tooltip: `The new tools reach ${names} after a restart. Conversations are resumed.`,
      iconPath: icon('debug-restart', amber),
      click: 'mullion.restartForServers',
    };
  });
}

function checkbox(on: boolean | undefined, tooltip: string): vscode.TreeItem['checkboxState'] {
  return { state: on ? Checked : Unchecked, tooltip, accessibilityInformation: { label: tooltip } };
}

function serverRow(host: Host, list: ServerList, server: Server): Row {
  const { name, scope, status, pane } = server;
  const owner = pane && (host.panes.get(pane)?.name ?? 'a pane');
  const trusted = status !== 'untrusted';
  const id = [scope, pane, name].join('/');
  const control = { ...list.placeOf(server), name };
  const click = server.missing ? 'mullion.serverKeys' : clicks[status];
  return {
    id,
    server,
    control,
    label: name,
    description: describeServer(server, owner ? `only ${owner}` : scope),
    iconPath: statusIcon(server),
    tooltip: [
      `${name}: ${statusWord(server)}, ${describeChoice(server)}`,
      server.summary,
      `${sharing[server.share]}. Running now: ${server.processes}`,
      server.error,
    ]
      .filter(Boolean)
      .join('\n'),
    contextValue: ['server', trusted ? 'trusted' : 'untrusted', server.remote && 'remote', server.keys && 'keys', '']
      .filter((word) => typeof word === 'string')
      .join(' '),
    click,
    checkboxState: checkbox(trusted && server.enabled, `Use ${name} in ${owner || 'this project'}`),
    collapsibleState: trusted ? Collapsed : None,
    children: [...(pane ? [] : switchRows(host, server, control)), ...toolRows(id, server, control)],
  };
}

const clicks: Partial<Record<Server['status'], string>> = {
  errored: 'mullion.serverLog',
  'needs-auth': 'mullion.serverLogin',
  untrusted: 'mullion.trustServer',
};

function switchRows(host: Host, { name, switches, overrides = {} }: Server, control: SwitchParams): Row[] {
  const rows: Row[] = [
    {
      label: 'Everywhere',
      description: switches.project === undefined ? 'this project follows it' : 'this project has its own switch',
      tooltip: 'The switch of every project that has none of its own.',
      iconPath: icon('globe'),
      checkboxState: checkbox(switches.everywhere, `Use ${name} everywhere`),
      control: { ...control, everywhere: true },
    },
  ];
  if (switches.project !== undefined) {
    rows.push({
      label: 'Reset to Everywhere',
      description: onOrOff(switches.everywhere),
      tooltip: "Clear this project's own switch.",
      iconPath: icon('discard'),
      control,
      click: 'mullion.resetSwitch',
    });
  }
  for (const pane of host.panes.all.filter(({ id }) => id in overrides)) {
    rows.push({
      label: pane.name,
      description: `forced ${onOrOff(overrides[pane.id])}`,
      iconPath: icon('hubot'),
      checkboxState: checkbox(overrides[pane.id], `Use ${name} in ${pane.name}`),
      control: { pane: pane.id, name },
      contextValue: 'override',
    });
  }
  return rows;
}

function toolRows(id: string, { toolList }: Server, control: SwitchParams): Row[] {
  if (toolList.length === 0) return [];
  const off = toolList.filter(({ enabled }) => !enabled).length;
  const children = toolList.map(({ name, description, enabled }) => ({
    label: name,
    description: oneLine(description),
    tooltip: description.slice(0, 1000),
    checkboxState: checkbox(enabled, `Use ${name}`),
    control: { ...control, tool: name },
  }));
  return [
    {
      id: `${id}/tools`,
      label: counted(toolList.length, 'tool'),
      description: off > 0 && `${off} off`,
      iconPath: icon('tools'),
      collapsibleState: Collapsed,
      children,
    },
  ];
}
