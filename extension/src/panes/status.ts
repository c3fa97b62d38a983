import * as vscode from 'vscode';
import { counted, paced, type Host } from '../host';
import type { Attention } from './attention';

/** Counts busy and blocked agents in the status bar, and shows there when the daemon is out of reach. */
export function showStatus(host: Host, attention: Attention): void {
  const counts = vscode.window.createStatusBarItem('panes', vscode.StatusBarAlignment.Left);
  counts.name = 'Mullion Panes';
  const link = vscode.window.createStatusBarItem('link', vscode.StatusBarAlignment.Left);
  link.name = 'Mullion Connection';
  link.text = '$(debug-disconnect) Mullion is reconnecting';
  link.command = 'mullion.showLog';

  const update = paced(() => {
    if (!host.daemon.info) return;
    const { all } = host.panes;
    const busy = all.filter(({ state }) => state === 'busy').length;
    const blocked = all.filter(({ state }) => state === 'blocked').length;
    const finished = all.filter((pane) => attention.hasUnseenResult(pane)).length;
    const news = [
      busy && `${busy} busy`,
      blocked && `${blocked} ${blocked === 1 ? 'needs' : 'need'} you`,
      finished && `${finished} finished`,
    ].filter(Boolean);
    const summary = news.join(' · ') || (all.length > 0 ? counted(all.length, 'pane') : 'Mullion');
    const [next] = attention.waiting();
    counts.text = `$(hubot) ${summary}`;
    counts.tooltip = next ? 'Go to the next pane that needs you' : 'Show the panes';
    counts.command = next ? 'mullion.nextPane' : 'mullion.panes.focus';
    counts.backgroundColor = blocked ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
    link.hide();
    counts.show();
  });

  host.own(
    counts,
    link,
    attention.onDidChange(update),
    host.panes.onDidUpdate(update),
    host.daemon.onConnect(() => vscode.commands.executeCommand('setContext', 'mullion.link', 'up')),
    host.daemon.onDisconnect(() => {
      link.tooltip = host.daemon.failure;
      counts.hide();
      link.show();
      if (host.daemon.failure) void vscode.commands.executeCommand('setContext', 'mullion.link', 'failed');
    }),
  );
}
