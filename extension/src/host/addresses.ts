import * as vscode from 'vscode';
import { until } from './until';

export const terminalScheme = 'vscode-terminal';

/** Fires when a tab opens, closes, moves or is renamed, and when another comes to the front. */
export const tabEvents = [vscode.window.tabGroups.onDidChangeTabs, vscode.window.tabGroups.onDidChangeTabGroups];

export function terminalTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap((group) => group.tabs).filter(isTerminalTab);
}

export function isTerminalTab(tab: vscode.Tab | undefined): boolean {
  return tab?.input instanceof vscode.TabInputTerminal;
}

interface Census {
  paths: number;
  tabs: number;
  terminals: vscode.Terminal[];
}

const atStart: Census = { paths: 0, tabs: 0, terminals: [] };

/**
 * Knows which terminal is behind a tab's Uri, which is all that a menu on the tab passes to its command.
 *
 * No API says. But a decoration provider is asked about each tab's Uri, and those are numbered in the order in which
 * their terminals were made. When the counts disagree nothing is paired: a tab without our menu is better than a
 * menu that acts on another pane.
 */
export class TabAddresses implements vscode.FileDecorationProvider, vscode.Disposable {
  private readonly paired = new vscode.EventEmitter<void>();
  readonly onDidPair = this.paired.event;

  private readonly seen = new Set<string>();
  private readonly asked = new vscode.EventEmitter<void>();
  private readonly paths = new WeakMap<vscode.Terminal, string>();
  private readonly events = [this.asked.event, ...tabEvents];
  /** Restored tabs and their names can come at any time, so all tabs are paired until one leaves a gap by closing. */
  private readonly restoring = vscode.Disposable.from(
    vscode.window.tabGroups.onDidChangeTabs(({ closed }) => closed.some(isTerminalTab) && this.dispose()),
    vscode.window.onDidCloseTerminal((terminal) => this.paths.has(terminal) && this.dispose()),
    ...this.events.map((event) => event(() => this.pair(atStart))),
  );

  provideFileDecoration(uri: vscode.Uri): undefined {
    if (uri.scheme !== terminalScheme || this.seen.has(uri.path)) return;
    this.seen.add(uri.path);
    this.asked.fire();
  }

  pathOf(terminal: vscode.Terminal): string | undefined {
    return this.paths.get(terminal);
  }

  /** Waits for the tabs that were there before the extension, so that none of them is taken for a new one. */
  async learnRestored(): Promise<void> {
    if (terminalTabs().length > 0) await until(() => this.pair(atStart), this.events);
  }

  /** Pairs the tab that `create` opens. Call it for one tab at a time. */
  async learnNew(create: () => void): Promise<void> {
    const before = { paths: this.seen.size, tabs: terminalTabs().length, terminals: [...vscode.window.terminals] };
    create();
    await until(() => this.pair(before), this.events);
  }

  dispose(): void {
    this.restoring.dispose();
  }

  /** Pairs the tabs that have come since `before`, if their counts agree. */
  private pair(before: Census): boolean {
    const labels = terminalTabs().map((tab) => tab.label);
    const paths = [...this.seen].slice(before.paths).sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
    const terminals = vscode.window.terminals.filter((t) => !before.terminals.includes(t) && labels.includes(t.name));
    const count = labels.length - before.tabs;
    if (count < 1 || paths.length !== count || terminals.length !== count) return false;
    if (terminals.every((terminal, i) => this.paths.get(terminal) === paths[i])) return true;
    for (const [i, terminal] of terminals.entries()) this.paths.set(terminal, paths[i] ?? '');
    this.paired.fire();
    return true;
  }
}
