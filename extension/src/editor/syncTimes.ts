import * as vscode from 'vscode';
import type { Host } from '../host';

type Document = vscode.TextDocument | vscode.NotebookDocument;

interface Sync {
  at: number;
  /** The time before a change that left the document clean. That is a reload, unless it then turns dirty. */
  beforeReload?: number;
  /** The last change was an undo or a redo, which can make a document clean without reading its file. */
  undone?: boolean;
}

/** Knows when each document last matched its file, which VS Code does not tell. */
export class SyncTimes {
  private readonly syncs = new WeakMap<Document, Sync>();
  /** Unsaved changes outlive a reload of the window, and so must the time of the text that they started from. */
  private readonly unsaved: vscode.Memento;

  constructor(host: Host) {
    this.unsaved = host.context.workspaceState;
    const { workspace } = vscode;
    for (const document of [...workspace.textDocuments, ...workspace.notebookDocuments]) this.sync(document);
    host.own(
      workspace.onDidOpenTextDocument((document) => this.sync(document)),
      workspace.onDidOpenNotebookDocument((notebook) => this.sync(notebook)),
      workspace.onDidChangeTextDocument((event) => this.changed(event)),
      workspace.onDidChangeNotebookDocument(({ notebook }) => {
        if (!notebook.isDirty) this.sync(notebook).at = Date.now();
        this.remember(notebook, notebook.isDirty);
      }),
      workspace.onDidSaveTextDocument((document) => this.saved(document)),
      workspace.onDidSaveNotebookDocument((notebook) => this.saved(notebook)),
      workspace.onDidCloseTextDocument((document) => this.remember(document, false)),
      workspace.onDidCloseNotebookDocument((notebook) => this.remember(notebook, false)),
    );
  }

  /** Unix milliseconds, or 0 if unknown. */
  of(document: Document): number {
    return this.sync(document).at;
  }

  private sync(document: Document): Sync {
    let sync = this.syncs.get(document);
    if (!sync) {
      sync = { at: this.unsaved.get(keyOf(document), document.isDirty ? 0 : Date.now()) };
      this.syncs.set(document, sync);
    }
    return sync;
  }

  /** An event with no changes says that the document has turned dirty or clean. It follows the edit that did it. */
  private changed({ document, contentChanges, reason }: vscode.TextDocumentChangeEvent): void {
    const sync = this.sync(document);
    if (contentChanges.length > 0) {
      sync.undone = reason !== undefined;
      sync.beforeReload = document.isDirty ? undefined : sync.at;
    } else if (document.isDirty) {
      sync.at = sync.beforeReload ?? sync.at;
    }
    if (!document.isDirty && !sync.undone) sync.at = Date.now();
    this.remember(document, document.isDirty);
  }

  private saved(document: Document): void {
    this.syncs.set(document, { at: Date.now() });
    this.remember(document, document.isDirty);
  }

  private remember(document: Document, dirty: boolean): void {
    const at = dirty && document.uri.scheme === 'file' ? this.of(document) : undefined;
    if (this.unsaved.get(keyOf(document)) !== at) void this.unsaved.update(keyOf(document), at);
  }
}

function keyOf(document: Document): string {
  return `syncedAt ${document.uri.toString()}`;
}
