import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import type { Server, Servers, SwitchParams } from '../api.gen';
import { counted, oneLine, type Host } from '../host';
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

/** It takes no arguments, because VS Code forgets those each time that it redraws the row. */
const clickCommand = { title: 'Open', command: 'mullion.clickServerRow' };

export interface Row extends vscode.TreeItem {
  server?: Server;
  /** The switch that its checkbox sets, and that resetting it clears. */
  control?: SwitchParams;
  /** The command that a click runs, with the row. */
  click?: string;
  children?: Row[];
}

/** VS Code drops a click on a row that it is redrawing, so only the rows that changed are redrawn. */
class Rows implements vscode.TreeDataProvider<Row> {
  private readonly changed = new vscode.EventEmitter<Row[] | undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private top: Row[] = [];

  getTreeItem(row: Row): Row {
    return row;
  }

  getChildren(row?: Row): Row[] | undefined {
    return row ? row.children : this.top;
  }

  show(rows: Row[]): void {
    const shape = (all: Row[]) => JSON.stringify(all.map((row) => row.id ?? row));
    if (shape(rows) !== shape(this.top)) {
      this.top = rows;
      this.changed.fire(undefined);
      return;
    }
    const changed = this.top.flatMap((row, i) => (isDeepStrictEqual(row, rows[i]) ? [] : Object.assign(row, rows[i])));
    if (changed.length > 0) this.changed.fire(changed);
  }
}

export function showServersView(host: Host, list: ServerList): void {
  const rows = new Rows();
  const view = vscode.window.createTreeView('mullion.servers', {
    treeDataProvider: rows,
    manageCheckboxStateManually: true,
  });
  const set = async ({ control, server }: Row, on?: boolean) => {
    let done = false;
    try {
      if (!control || (server && !(await trust(host, control, server)))) return;
      await host.daemon.request('mullion/server/switch', { ...control, on });
      done = true;
    } finally {
      // VS Code has ticked the row already.
      if (!done) rows.show([]);
      await list.load();
    }
  };
  host.own(
    view,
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
  host.command(clickCommand.command, () => {
    const [row] = view.selection;
    return row?.click && vscode.commands.executeCommand(row.click, row);
  });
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
        iconPath: warning(line ? 'warning' : 'error'),
        command: { title: 'Open', command: 'vscode.open', arguments: [vscode.Uri.file(file), { selection }] },
      };
    }),
    ...list.all.map((server) => serverRow(host, list, server)),
  ];
}

function warning(icon: string): vscode.ThemeIcon {
  return new vscode.ThemeIcon(icon, new vscode.ThemeColor(`list.${icon === 'error' ? icon : 'warning'}Foreground`));
}

function restartRows({ restarts }: Servers): Row[] {
  return [...new Set(restarts.map(({ elsewhere }) => elsewhere))].sort().map((folder) => {
    const names = restarts.flatMap(({ name, elsewhere }) => (elsewhere === folder ? [name] : [])).join(', ');
    if (folder) {
      return {
        label: `${names} in ${path.basename(folder)}`,
        description: 'switch there to apply',
        tooltip: `The new tools reach ${names} after a restart, from the window of ${folder}.`,
        iconPath: new vscode.ThemeIcon('multiple-windows'),
      };
    }
    return {
      label: `Restart ${names}`,
      description: 'to apply changes',
      tooltip: `The new tools reach ${names} after a restart. Conversations are resumed.`,
      iconPath: warning('debug-restart'),
      command: { title: 'Restart', command: 'mullion.restartForServers' },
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
    command: click ? clickCommand : undefined,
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
      iconPath: new vscode.ThemeIcon('globe'),
      checkboxState: checkbox(switches.everywhere, `Use ${name} everywhere`),
      control: { ...control, everywhere: true },
    },
  ];
  if (switches.project !== undefined) {
    rows.push({
      label: 'Reset to Everywhere',
      description: onOrOff(switches.everywhere),
      tooltip: "Clear this project's own switch.",
      iconPath: new vscode.ThemeIcon('discard'),
      control,
      click: 'mullion.resetSwitch',
      command: clickCommand,
    });
  }
  for (const pane of host.panes.all.filter(({ id }) => id in overrides)) {
    rows.push({
      label: pane.name,
      description: `forced ${onOrOff(overrides[pane.id])}`,
      iconPath: new vscode.ThemeIcon('hubot'),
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
      iconPath: new vscode.ThemeIcon('tools'),
      collapsibleState: Collapsed,
      children,
    },
  ];
}
