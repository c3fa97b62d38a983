import * as vscode from 'vscode';
import type { ServerRef } from '../api.gen';
import { errorMessage, type Host } from '../host';
import type { ServerList } from './list';

const scheme = 'mullion-server-log';
const changed = new vscode.EventEmitter<vscode.Uri>();

/** Serves servers' logs as read-only documents, which follow each change of status. */
export function provideLogs(host: Host, list: ServerList): void {
  const provideTextDocumentContent = async (uri: vscode.Uri) => {
    try {
      const lines = await host.daemon.request('mullion/server/log', JSON.parse(uri.query) as ServerRef);
      const stamped = lines.map(({ time, text }) => `${new Date(time).toTimeString().slice(0, 8)} ${text}\n`);
      // A server whose entry is at fault has never run, so its log would not say why.
      const errors = list.all.flatMap(({ name, error }) =>
        uri.path === `/${name}.log` && error ? `\n${error}\n` : [],
      );
      return [...stamped, ...errors].join('').trimStart() || 'This server has logged nothing yet.\n';
    } catch (error) {
      return `${errorMessage(error)}\n`;
    }
  };
  host.own(
    vscode.workspace.registerTextDocumentContentProvider(scheme, {
      onDidChange: changed.event,
      provideTextDocumentContent,
    }),
    list.onDidChange(() => {
      for (const { uri } of vscode.workspace.textDocuments) if (uri.scheme === scheme) changed.fire(uri);
    }),
  );
}

export async function showLog(ref: ServerRef, viewColumn?: vscode.ViewColumn): Promise<void> {
  const uri = vscode.Uri.from({ scheme, path: `/${ref.name}.log`, query: JSON.stringify(ref) });
  changed.fire(uri);
  const document = await vscode.workspace.openTextDocument(uri);
  const { end } = document.lineAt(document.lineCount - 1).range;
  await vscode.window.showTextDocument(document, { viewColumn, selection: new vscode.Range(end, end) });
}
