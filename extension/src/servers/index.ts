import * as vscode from 'vscode';
import { isAgent, type Host } from '../host';
import { registerActions } from './actions';
import { addServer, considerProposal, importServers } from './add';
import { CallsPanel } from './calls';
import { raiseFlags } from './flag';
import { ServerList } from './list';
import { provideLogs } from './log';
import { registerLoginLinks } from './login';
import { choosePaneServers } from './paneMenu';
import { showServersView } from './view';

/** The MCP Servers view, a pane's choice of servers, the form that adds one, and the cards of tool calls. */
export function activate(host: Host): void {
  const list = new ServerList(host);
  const calls = new CallsPanel(host);
  showServersView(host, list);
  registerActions(host, list);
  registerLoginLinks(host);
  raiseFlags(host, list);
  provideLogs(host, list);

  host.command('mullion.addServer', () => addServer(host, list.place));
  host.command('mullion.importServers', () => importServers(host, list.place));
  host.command('mullion.pickServersProject', () => list.pickProject());
  host.command('mullion.toolCalls', () => calls.show());
  host.command('mullion.openServersFile', async () => {
    const file = vscode.Uri.file(list.current.userFile);
    const create = new vscode.WorkspaceEdit();
    create.createFile(file, { ignoreIfExists: true, contents: Buffer.from('{\n  "mcpServers": {}\n}\n') });
    await vscode.workspace.applyEdit(create);
    await vscode.window.showTextDocument(file);
  });

  const question = { placeHolder: 'Whose servers?', only: isAgent };
  for (const id of ['mullion.paneServers', 'mullion.pickPaneServers']) {
    host.paneCommand(id, question, (pane) => choosePaneServers(host, pane));
  }
  host.paneCommand('mullion.paneToolCalls', question, (pane) => calls.show(pane.id));
  host.daemon.onAsk('mullion/server/propose', (proposal, token) => considerProposal(host, proposal, token));
}
