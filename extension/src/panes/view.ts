import * as vscode from 'vscode';
import type { Pane } from '../api.gen';
import { counted, isAgent, oneLine, plain, type Host } from '../host';
import { describePane, lookOf, paneIcon } from '../host/panes';
import type { Attention } from './attention';

/** A row. Commands in its menus find the pane on it. */
type Row = vscode.TreeItem & { pane: Pane; details?: Row[] };

/** The Panes view: a row for each pane, with its task and whatever waits for it beneath. */
export class PanesView implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView('mullion.panes', { treeDataProvider: this });

  constructor(
    private readonly host: Host,
    private readonly attention: Attention,
  ) {
    const events = [host.panes.onDidUpdate, attention.onDidChange];
    host.own(...events.map((event) => event(() => this.refresh())));
  }

  getChildren(row?: Row): Row[] | undefined {
    return row ? row.details : this.host.panes.all.map((pane) => this.paneRow(pane));
  }

  getTreeItem(row: Row): Row {
    return row;
  }

  dispose(): void {
    this.view.dispose();
  }

  private refresh(): void {
    const { length } = this.attention.waiting();
    this.view.badge = { value: length, tooltip: `${counted(length, 'pane')} waiting for you` };
    const anyExited = this.host.panes.all.some(({ state }) => state === 'exited');
    void vscode.commands.executeCommand('setContext', 'mullion.anyExited', anyExited);
    this.changed.fire(undefined);
  }

  private paneRow(pane: Pane): Row {
    const look = this.attention.lookOf(pane);
    const details = detailRows(pane);
    return {
      pane,
      details,
      // VS Code would keep a row collapsed when its first detail comes, so that makes it a new row.
      id: details.length > 0 ? `${pane.id} with details` : pane.id,
      label: `${pane.number}  ${plain(pane.name)}`,
      description: describePane(pane, look),
      iconPath: paneIcon(look),
      tooltip: tooltip(pane),
      contextValue: `pane ${isAgent(pane) ? 'agent' : 'plain'} ${pane.state}`,
      collapsibleState: details.length > 0 ? vscode.TreeItemCollapsibleState.Expanded : undefined,
      command: act('mullion.showPane', pane),
    };
  }
}

function detailRows(pane: Pane): Row[] {
  const rows: Row[] = [];
  const add = (id: string, label: string, icon: string, command: string, color?: string) => {
    const iconPath = new vscode.ThemeIcon(icon, new vscode.ThemeColor(color ?? 'descriptionForeground'));
    rows.push({ pane, id: `${pane.id} ${id}`, label, iconPath, command: act(command, pane) });
  };
  const amber = 'list.warningForeground';
  if (pane.task) add('task', oneLine(pane.task, 200), 'tasklist', 'mullion.showPane');
  if (pane.opener) add('opener', `Opened by ${plain(pane.opener)}`, 'type-hierarchy-sub', 'mullion.showPane');
  if (pane.waiting) add('waiting', `${counted(pane.waiting, 'message')} waiting`, 'mail', 'mullion.paneMessages');
  if (pane.unconfirmed) {
    add('unconfirmed', `${counted(pane.unconfirmed, 'message')} unconfirmed`, 'warning', 'mullion.paneMessages', amber);
  }
  if (pane.needsSetup) add('setup', 'Needs a one-time MCP set-up', 'plug', 'mullion.mcpSetup', amber);
  return rows;
}

function act(command: string, pane: Pane): vscode.Command {
  return { title: '', command, arguments: [{ pane }] };
}

function tooltip(pane: Pane): string {
  const facts = {
    Agent: pane.agentName,
    State: lookOf(pane).word + (pane.draft ? ', with unsent text in its input box' : ''),
    Task: pane.task,
    Branch: pane.branch,
    Folder: pane.cwd,
    'Permission mode': pane.mode,
    'Opened by': pane.opener ?? 'you',
  };
  const lines = Object.entries(facts).flatMap(([name, value]) => (value ? `${name}: ${value}` : []));
  return [`${pane.name}, pane ${pane.number}`, ...lines].join('\n');
}
