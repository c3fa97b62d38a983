import * as vscode from 'vscode';

/** The colour of what waits for the user. The lists' own warning colour is close to green in light themes. */
export const amber = 'editorWarning.foreground';
export const red = 'list.errorForeground';

export function icon(id: string, color?: string): vscode.ThemeIcon {
  return new vscode.ThemeIcon(id, color ? new vscode.ThemeColor(color) : undefined);
}
