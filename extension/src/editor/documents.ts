import * as vscode from 'vscode';
import type { EditorBuffer, LspRange } from '../api.gen';
import type { Host } from '../host';
import { SyncTimes } from './syncTimes';

const cellScheme = 'vscode-notebook-cell';
const editedSchemes = ['file', 'untitled', cellScheme];

/** Whether a document is the user's work, unlike an output channel or an input box. `git` is a side of a diff. */
export function isWork({ scheme }: vscode.Uri): boolean {
  return editedSchemes.includes(scheme) || scheme === 'git';
}

export function lspRange({ start, end }: vscode.Range): LspRange {
  return { start: { line: start.line, character: start.character }, end: { line: end.line, character: end.character } };
}

/** Keeps the daemon's copy of the open documents current, by LSP's incremental synchronisation. */
export class Documents {
  /** When a document was last opened or changed, in Unix milliseconds. */
  touchedAt = 0;

  private readonly shared = new Set<vscode.TextDocument>();
  private readonly syncTimes: SyncTimes;

  constructor(private readonly host: Host) {
    this.syncTimes = new SyncTimes(host);
    host.own(
      host.daemon.onConnect(() => {
        this.shared.clear();
        for (const document of vscode.workspace.textDocuments) this.opened(document);
      }),
      vscode.workspace.onDidOpenTextDocument((document) => this.opened(document)),
      vscode.workspace.onDidChangeTextDocument((event) => this.changed(event)),
      vscode.workspace.onDidCloseTextDocument((document) => {
        if (!this.shared.delete(document)) return;
        host.daemon.notify('textDocument/didClose', { textDocument: { uri: document.uri.toString() } });
      }),
    );
  }

  /** Sends a document's text, unless the daemon has it. */
  share(document: vscode.TextDocument): void {
    if (this.shared.has(document)) return;
    this.shared.add(document);
    this.touchedAt = Date.now();
    const { uri, languageId, version } = document;
    this.host.daemon.notify('textDocument/didOpen', {
      textDocument: { uri: uri.toString(), languageId: languageId as never, version, text: document.getText() },
    });
  }

  buffers(): EditorBuffer[] {
    const describe = (document: vscode.TextDocument | vscode.NotebookDocument) => ({
      uri: document.uri.toString(),
      dirty: document.isDirty,
      syncedAt: this.syncTimes.of(document),
    });
    return [
      ...[...this.shared].filter(({ uri }) => uri.scheme !== cellScheme).map(describe),
      ...vscode.workspace.notebookDocuments.map((notebook) => ({
        ...describe(notebook),
        cells: notebook.getCells().map(({ document }) => document.uri.toString()),
      })),
    ];
  }

  /** Git loads an old version of every open file, so those are shared only once they are seen in an editor. */
  private opened(document: vscode.TextDocument): void {
    if (editedSchemes.includes(document.uri.scheme)) this.share(document);
  }

  private changed({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    if (contentChanges.length === 0 || !this.shared.has(document)) return;
    this.touchedAt = Date.now();
    this.host.daemon.notify('textDocument/didChange', {
      textDocument: { uri: document.uri.toString(), version: document.version },
      contentChanges: contentChanges.map(({ range, text }) => ({ range: lspRange(range), text })),
    });
  }
}
