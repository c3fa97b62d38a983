import * as vscode from 'vscode';
import { isTerminalTab } from './addresses';
import { editorGroups } from './layout';

/**
 * A column for something that an agent opens: one where it covers neither what the user is typing in nor a pane, and
 * squeezes no pane if that can be helped. Open it with `preserveFocus`.
 */
export function spareColumn(preferred: (tab: vscode.Tab) => boolean = () => false): vscode.ViewColumn {
  const spare = editorGroups().filter(
    ({ isActive, activeTab }) => !activeTab || (!isActive && !isTerminalTab(activeTab)),
  );
  const group =
    spare.find(({ tabs }) => tabs.some(preferred)) ?? spare.find(({ tabs }) => tabs.length === 0) ?? spare.at(-1);
  return group?.viewColumn ?? vscode.ViewColumn.Beside;
}
