import * as vscode from 'vscode';
import type { Host } from '../host';
import { isTerminalTab, tabEvents } from '../host/addresses';
import { tabTitle } from '../host/tabs';
import { until } from '../host/until';

const { window } = vscode;

/**
 * Keeps tabs titled by their pane's nickname and task.
 *
 * VS Code can rename only the active terminal, which is also where a paste goes. So another tab is made the active
 * terminal, for a moment, only when the user cannot be typing in one. Until then it keeps its old title.
 */
export function keepTitles(host: Host): void {
  const { panes, tabs } = host;
  let renaming = false;
  let changedMeanwhile = false;

  function mayBorrow(): boolean {
    const active = window.activeTerminal;
    const pane = tabs.paneAt(active);
    if (active && !(pane && tabs.isVisible(pane))) return false; // It could not be made active again unseen.
    const away = !window.state.focused || !window.state.active;
    return away || !isTerminalTab(window.tabGroups.activeTabGroup.activeTab);
  }

  async function rename(terminal: vscode.Terminal, name: string): Promise<void> {
    const previous = window.activeTerminal;
    if (previous !== terminal) terminal.show(true);
    if (!(await until(() => window.activeTerminal === terminal, [window.onDidChangeActiveTerminal]))) return;
    await vscode.commands.executeCommand('workbench.action.terminal.renameWithArg', { name });
    if (previous && previous !== terminal && window.activeTerminal === terminal) {
      previous.show(true);
      await until(() => window.activeTerminal !== terminal, [window.onDidChangeActiveTerminal]);
    }
    await until(() => terminal.name === name, tabEvents);
  }

  async function renameStale(): Promise<void> {
    changedMeanwhile = renaming;
    if (renaming) return;
    renaming = true;
    try {
      for (const pane of panes.all) {
        const terminal = tabs.terminalOf(pane);
        if (!terminal || terminal.name === tabTitle(pane) || !tabs.isVisible(pane)) continue;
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
