import * as vscode from 'vscode';
import { counted, oneLine, type Host } from '../host';
import type { ServerList } from './list';

/** Raises an amber flag in the status bar for a server that has died, until the user has looked. */
export function raiseFlags(host: Host, list: ServerList): void {
  const crashes = new Map<string, string>();
  const flag = vscode.window.createStatusBarItem('servers', vscode.StatusBarAlignment.Left, -1);
  flag.name = 'Mullion Servers';
  flag.backgroundColor = new vscode.ThemeColor('statusBarItem.warningBackground');
  flag.command = 'mullion.showServers';

  const update = () => {
    // The daemon tells every window, and a server that has been removed needs no flag.
    const names = [...crashes.keys()].filter((name) => list.all.some((server) => server.name === name));
    flag.text = `$(warning) ${names.length === 1 ? names.join() : counted(names.length, 'server')} crashed`;
    flag.tooltip = names.map((name) => `${name}: ${crashes.get(name) ?? ''}`).join('\n');
    if (names.length > 0) flag.show();
    else flag.hide();
  };
  host.own(
    flag,
    list.onDidChange(update),
    host.daemon.onEvent('mullion/server/crashed', ({ name, reason }) => {
      const server = list.all.find((s) => s.name === name);
      if (server && !crashes.has(name)) {
        host.tell('warning', `The MCP server ${name} crashed: ${oneLine(reason, 200)}`, {
          'Show Log': () => {
            crashes.delete(name);
            update();
            return vscode.commands.executeCommand('mullion.serverLog', { server });
          },
        });
      }
      if (server) crashes.set(name, reason);
      update();
    }),
  );
  host.command('mullion.showServers', () => {
    crashes.clear();
    update();
    return vscode.commands.executeCommand('mullion.servers.focus');
  });
}
