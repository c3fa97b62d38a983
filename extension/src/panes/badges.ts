import * as vscode from 'vscode';
import { paced, type Host } from '../host';
import { terminalScheme } from '../host/addresses';
import { describePane } from '../host/panes';
import type { Attention } from './attention';

/** Puts each pane's state on its tab. */
export function showBadges(host: Host, attention: Attention): void {
  const changed = new vscode.EventEmitter<vscode.Uri[]>();
  const asked = new Map<string, vscode.Uri>();
  // Naming the Uris spares VS Code from asking again about every file in the Explorer.
  const refresh = paced(() => changed.fire([...asked.values()]));
  host.own(
    host.tabs.onDidChange(refresh),
    attention.onDidChange(refresh),
    host.panes.onDidUpdate(refresh),
    vscode.window.registerFileDecorationProvider({
      onDidChangeFileDecorations: changed.event,
      provideFileDecoration(uri) {
        if (uri.scheme === terminalScheme) asked.set(uri.path, uri);
        const pane = host.tabs.paneAt(uri);
        if (!pane) return undefined;
        const { badge, color } = attention.lookOf(pane);
        const tooltip = [`Pane ${pane.number}`, describePane(pane), pane.task].filter(Boolean).join(' · ');
        return { badge, tooltip, color: color ? new vscode.ThemeColor(color) : undefined };
      },
    }),
  );
}
