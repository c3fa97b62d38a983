import * as vscode from 'vscode';
import type { Pane } from '../api.gen';
import { amber, counted, icon, isAgent, oneLine, paced, plain, RowView, type Host, type ViewRow } from '../host';
import { describePane, lookOf, paneIcon, type Look } from '../host/panes';
import type { Attention } from './attention';

interface Row extends ViewRow {
  pane: Pane;
}

/** The Panes view: a row for each pane, with its task and whatever waits for it beneath. */
export function showPanesView(host: Host, attention: Attention): void {
  const view = new RowView<Row>(host, 'mullion.panes');
  const refresh = paced(() => {
    const { all } = host.panes;
    const { length } = attention.waiting();
    view.tree.badge = { value: length, tooltip: `${counted(length, 'pane')} waiting for you` };
    const anyExited = all.some(({ state }) => state === 'exited');
    void vscode.commands.executeCommand('setContext', 'mullion.anyExited', anyExited);
    view.show(all.map((pane) => paneRow(pane, attention.lookOf(pane))));
  });
  host.own(host.panes.onDidUpdate(refresh), attention.onDidChange(refresh));
}

function paneRow(pane: Pane, look: Look): Row {
  const children = detailRows(pane);
  return {
    pane,
    children,
    // VS Code would keep a row collapsed when its first detail comes, so that makes it a new row.
    id: children.length > 0 ? `${pane.id} with details` : pane.id,
    label: `${pane.number}  ${plain(pane.name)}`,
    description: describePane(pane, look),
    iconPath: paneIcon(look),
    tooltip: tooltip(pane),
    contextValue: `pane ${isAgent(pane) ? 'agent' : 'plain'} ${pane.state}`,
    collapsibleState: children.length > 0 ? vscode.TreeItemCollapsibleState.Expanded : undefined,
    click: 'mullion.showPane',
  };
}

function detailRows(pane: Pane): Row[] {
  const rows: Row[] = [];
  const add = (id: string, label: string, symbol: string, click: string, color = 'descriptionForeground') => {
    rows.push({ pane, id: `${pane.id} ${id}`, label, iconPath: icon(symbol, color), click });
  };
  if (pane.task) add('task', oneLine(pane.task, 200), 'tasklist', 'mullion.showPane');
  if (pane.opener) add('opener', `Opened by ${plain(pane.opener)}`, 'type-hierarchy-sub', 'mullion.showPane');
  if (pane.waiting) add('waiting', `${counted(pane.waiting, 'message')} waiting`, 'mail', 'mullion.paneMessages');
  if (pane.unconfirmed) {
    add('unconfirmed', `${counted(pane.unconfirmed, 'message')} unconfirmed`, 'warning', 'mullion.paneMessages', amber);
  }
  if (pane.needsSetup) add('setup', 'Needs a one-time MCP set-up', 'plug', 'mullion.mcpSetup', amber);
  return rows;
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
