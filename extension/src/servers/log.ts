import * as vscode from 'vscode';
import type { Server, ServerRef } from '../api.gen';
import { errorMessage, type Host } from '../host';
import type { ServerList } from './list';

const scheme = 'mullion-server-log';

/** Servers' logs as read-only documents, which follow each change of status. */
export class ServerLogs implements vscode.TextDocumentContentProvider {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;

  constructor(
    private readonly host: Host,
    list: ServerList,
  ) {
    host.own(
      vscode.workspace.registerTextDocumentContentProvider(scheme, this),
      list.onDidChange(() => {
        for (const { uri } of vscode.workspace.textDocuments) if (uri.scheme === scheme) this.changed.fire(uri);
      }),
    );
  }

  async show(ref: ServerRef, { name }: Server): Promise<void> {
    const uri = vscode.Uri.from({ scheme, path: `/${name}.log`, query: JSON.stringify(ref) });
    this.changed.fire(uri);
    const document = await vscode.workspace.openTextDocument(uri);
    const end = document.lineAt(document.lineCount - 1).range;
    await vscode.window.showTextDocument(document, { selection: new vscode.Range(end.end, end.end) });
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    try {
      const lines = await this.host.daemon.request('mullion/server/log', JSON.parse(uri.query) as ServerRef);
      const stamped = lines.map(({ time, text }) => `${new Date(time).toTimeString().slice(0, 8)} ${text}\n`);
      return stamped.join('') || 'This server has logged nothing yet.\n';
    } catch (error) {
      return `${errorMessage(error)}\n`;
    }
  }
}
