import * as vscode from 'vscode';
import type { LspWorkspaceFolder, WindowOptions } from '../api.gen';

/**
 * Variables that are not the user's. Those of the extension host would make any Electron program start as plain Node,
 * and Mullion's own are there when VS Code was started from a pane.
 */
const hostVariable = /^(ELECTRON_|VSCODE_(?!IPC_HOOK_CLI$)|MULLION_(PANE|SOCKET)$)/;

/** What the daemon needs to know of this window to start panes for it. */
export function windowOptions(): WindowOptions {
  const env: Record<string, string> = {};
  for (const [name, value] of Object.entries(process.env)) {
    if (value !== undefined && !hostVariable.test(name)) env[name] = value;
  }
  const { kind } = vscode.window.activeColorTheme;
  return { env, light: kind === vscode.ColorThemeKind.Light || kind === vscode.ColorThemeKind.HighContrastLight };
}

export function lspFolder({ uri, name }: vscode.WorkspaceFolder): LspWorkspaceFolder {
  return { uri: uri.toString(), name };
}
