import * as vscode from 'vscode';
import type { Pane } from '../api.gen';
import type { Host } from '../host';
import { isTerminalTab, tabEvents } from '../host/addresses';
import { tabTitle } from '../host/tabs';
import { until } from '../host/until';

const { window } = vscode;
/** How long VS Code gets to report a change that it was asked for. */
const answerMs = 3000;

/**
 * Keeps tabs titled by their pane's nickname and task.
 *
 * VS Code can rename only the active terminal, which is also where a paste goes. So another tab is made the active
 * terminal, for a moment, only when the user cannot be typing in one. Until then it keeps its old title.
 */
export function keepTitles(host: Host): void {
  const { panes, tabs } = host;
  const settled = new WeakSet<vscode.Terminal>();
  let renaming = false;
  let changedMeanwhile = false;

  function mayBorrow(): boolean {
    const active = window.activeTerminal;
    const pane = tabs.paneAt(active);
    if (active && !(pane && tabs.isVisible(pane))) return false; // It could not be made active again unseen.
    const away = !window.state.focused || !window.state.active;
    return away || !isTerminalTab(window.tabGroups.activeTabGroup.activeTab);
  }

  /** A restored tab goes through its programs' names before it has its own again, and needs no help meanwhile. */
  async function settle(pane: Pane): Promise<void> {
    const terminal = tabs.terminalOf(pane);
    if (!terminal || settled.has(terminal)) return;
    if (!terminal.creationOptions.name) await until(() => terminal.name === tabTitle(pane), tabEvents);
    settled.add(terminal);
  }

  async function activate(terminal: vscode.Terminal): Promise<boolean> {
    if (window.activeTerminal !== terminal) terminal.show(true);
    return until(() => window.activeTerminal === terminal, [window.onDidChangeActiveTerminal], answerMs);
  }

  async function rename(terminal: vscode.Terminal, name: string): Promise<void> {
    const previous = window.activeTerminal;
    const names = new Map(window.terminals.map((each) => [each, each.name]));
    const renamed = () => window.terminals.find((each) => each.name === name && names.get(each) !== name);
    if (await activate(terminal)) {
      await renameActive(name);
      await until(() => renamed() !== undefined, tabEvents, answerMs);
    }
    // The user may have moved to another terminal in that moment. It gets its name back, and stays the active one.
    const other = renamed();
    if (other && other !== terminal && other === window.activeTerminal) await renameActive(names.get(other));
    if (window.activeTerminal !== terminal) return;
    const rightful = (tabs.active && tabs.terminalOf(tabs.active)) ?? previous;
    if (rightful) await activate(rightful);
  }

  async function renameStale(): Promise<void> {
    changedMeanwhile = renaming;
    if (renaming) return;
    renaming = true;
    try {
      await Promise.all(panes.all.map(settle));
      for (const pane of panes.all) {
        const terminal = tabs.terminalOf(pane);
        if (!terminal || !settled.has(terminal) || terminal.name === tabTitle(pane) || !tabs.isVisible(pane)) continue;
        if (terminal === window.activeTerminal || mayBorrow()) await rename(terminal, tabTitle(pane));
      }
    } finally {
      renaming = false;
    }
    if (changedMeanwhile) await renameStale();
  }

  const events: vscode.Event<unknown>[] = [
    panes.onDidUpdate,
    tabs.onDidChange,
    window.onDidChangeActiveTerminal,
    window.onDidChangeWindowState,
    ...tabEvents,
  ];
  host.own(...events.map((event) => event(() => host.guard(renameStale))));
}

async function renameActive(name: string | undefined): Promise<void> {
  if (name) await vscode.commands.executeCommand('workbench.action.terminal.renameWithArg', { name });
}
