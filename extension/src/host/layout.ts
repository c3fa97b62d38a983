import * as vscode from 'vscode';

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
const ordinals = ['First', 'Second', 'Third', 'Fourth', 'Fifth', 'Sixth', 'Seventh', 'Eighth'];

/** Editor groups from left to right and top to bottom. */
export function editorGroups(): vscode.TabGroup[] {
  return vscode.window.tabGroups.all.toSorted((a, b) => a.viewColumn - b.viewColumn);
}

export async function focusGroup(column: vscode.ViewColumn): Promise<void> {
  const ordinal = ordinals[column - 1];
  if (ordinal) await vscode.commands.executeCommand(`workbench.action.focus${ordinal}EditorGroup`);
}

/**
 * Arranges the tiles, the groups that hold only panes, as a grid to the right of the code. A layout with code
 * between or below panes is the user's own work, and stays.
 */
export async function arrange(tiles: vscode.TabGroup[], newcomer: vscode.ViewColumn): Promise<void> {
  const codeGroups = editorGroups().length - tiles.length;
  if (tiles.length < 2 || tiles.some((tile) => tile.viewColumn <= codeGroups)) return;
  const layout = await vscode.commands.executeCommand<Layout>('vscode.getEditorLayout');
  // The counts differ when some groups are in a floating window.
  if (layout.orientation !== sideBySide || leaves(layout.groups) !== codeGroups + tiles.length) return;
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
