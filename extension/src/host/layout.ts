import * as vscode from 'vscode';
import { isTerminalTab, tabEvents } from './addresses';
import { until } from './until';

/**
 * Why a tab opens: the user wants to `work` in the pane, or has just `opened` it, or it has `appeared` while they
 * are doing something else.
 */
export type Occasion = 'work' | 'opened' | 'appeared';

interface LayoutNode {
  size?: number;
  groups?: LayoutNode[];
}

/** What the vscode.getEditorLayout command gives. Each level splits across the one above it. */
interface Layout {
  orientation: number;
  groups: LayoutNode[];
}

const sideBySide = 0;

/** Editor groups from left to right and top to bottom. */
export function editorGroups(): vscode.TabGroup[] {
  return vscode.window.tabGroups.all.toSorted((a, b) => a.viewColumn - b.viewColumn);
}

/**
 * Where a new tab goes, if it gets one. Tiles are the groups that hold only panes.
 *
 * A numbered column keeps panes in order, but makes its group the active one even when focus stays, which sends Ctrl+S
 * astray until that is undone. Only "beside" disturbs nothing, so it is the one place for a pane that just appears.
 */
export function place(occasion: Occasion, tiles: vscode.TabGroup[]): vscode.TerminalEditorLocationOptions | undefined {
  const full = tiles.length >= vscode.workspace.getConfiguration('mullion').get('maxTiles', 4);
  const beside = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
  if (occasion === 'appeared') return full ? undefined : beside;

  const { activeTab } = vscode.window.tabGroups.activeTabGroup;
  const inText = activeTab?.input instanceof vscode.TabInputText;
  if (occasion === 'opened' && activeTab && !inText && !full) return beside;
  const vacant = editorGroups().find((group, i) => i > 0 && group.tabs.length === 0);
  const emptiest = full ? tiles.toSorted((a, b) => a.tabs.length - b.tabs.length)[0] : undefined;
  const viewColumn = (vacant ?? emptiest)?.viewColumn ?? editorGroups().length + 1;
  return { viewColumn, preserveFocus: occasion === 'opened' && inText };
}

/** Gives the active group back to the text that has it now, once a tab opening at `location` has taken it. */
export async function keepActiveGroup(location: vscode.TerminalEditorLocationOptions): Promise<void> {
  const { tabGroups } = vscode.window;
  const { viewColumn, activeTab } = tabGroups.activeTabGroup;
  if (!location.preserveFocus || location.viewColumn === vscode.ViewColumn.Beside) return;
  if (!(activeTab?.input instanceof vscode.TabInputText)) return;
  const { input, isPreview: preview } = activeTab;
  await until(() => isTerminalTab(tabGroups.activeTabGroup.activeTab), tabEvents);
  // Unlike showTextDocument, this activates the group and leaves focus alone: the user may be in a picker by now.
  const options = { viewColumn, preview, preserveFocus: true };
  await vscode.commands.executeCommand('vscode.openWith', input.uri, 'default', options);
}

/**
 * Arranges the tiles as a grid to the right of the code. A layout with code
 * between or below panes is the user's own work, and stays.
 */
export async function arrange(tiles: vscode.TabGroup[], newcomer: vscode.ViewColumn): Promise<void> {
  const codeGroups = editorGroups().length - tiles.length;
  if (tiles.length < 2 || tiles.some((tile) => tile.viewColumn <= codeGroups)) return;
  const layout = await vscode.commands.executeCommand<Layout>('vscode.getEditorLayout');
  // The counts differ when some groups are in a floating window.
  if (leaves(layout.groups) !== codeGroups + tiles.length) return;
  if (codeGroups > 0 && layout.orientation !== sideBySide) return;
  const code = layout.groups.filter((_, i) => leaves(layout.groups.slice(0, i)) < codeGroups);
  if (leaves(code) !== codeGroups) return;

  const rows = Math.max(2, Math.ceil(Math.sqrt(tiles.length)));
  const grid = Array.from({ length: Math.ceil(tiles.length / rows) }, (_, column): LayoutNode => {
    const height = Math.min(rows, tiles.length - column * rows);
    return height > 1 ? { groups: Array.from({ length: height }, () => ({})) } : {};
  });
  // The short column goes where the newcomer is, so that the others stay together.
  if (newcomer === vscode.ViewColumn.Beside) grid.reverse();
  const columns = [...code, ...grid];
  await vscode.commands.executeCommand('vscode.setEditorLayout', {
    orientation: sideBySide,
    groups: columns.map((column) => ({ ...column, size: 1 / columns.length })),
  });
}

function leaves(nodes: LayoutNode[]): number {
  return nodes.reduce((sum, node) => sum + (node.groups ? leaves(node.groups) : 1), 0);
}
