import * as vscode from 'vscode';

/**
 * Makes anyone's text safe for a notification, quick pick, input box, row or the status bar. VS Code turns
 * `[label](command:…)` into a link and `$(name)` into an icon there; a zero-width space keeps both as they read.
 */
export function plain(text: string): string {
  return text.replace(/([\]$])\(/g, '$1\u200b(');
}

/** The start of a text as one plain line. */
export function oneLine(text: string, limit = 120): string {
  const line = text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
  return plain(line.length > limit ? `${line.slice(0, limit - 1).trimEnd()}…` : line);
}

/** "1 pane", "2 panes". */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Asks in a modal dialog before something that cannot be undone. */
export async function confirm(question: string, detail: string, action: string): Promise<boolean> {
  return (await vscode.window.showWarningMessage(plain(question), { modal: true, detail }, action)) === action;
}
