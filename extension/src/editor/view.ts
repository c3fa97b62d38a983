import * as vscode from 'vscode';
import type { EditorState, EditorTab, EditorView } from '../api.gen';
import type { Host } from '../host';
import { isWork, lspRange, type Documents } from './documents';

/**
 * Describes the window, and remembers the editor that the user was in last. VS Code forgets it as soon as the focus
 * moves to a pane, which is just when the user asks an agent about it.
 */
export class Observer {
  private last: vscode.TextEditor | undefined;
  /** The version of its document when another tab covered it. Its selections do not follow later edits. */
  private coveredAt: number | undefined;

  constructor(
    host: Host,
    private readonly documents: Documents,
  ) {
    this.entered(vscode.window.activeTextEditor);
    host.own(
      vscode.window.onDidChangeActiveTextEditor((editor) => this.entered(editor)),
      vscode.window.onDidChangeVisibleTextEditors((visible) => {
        if (!this.last || visible.includes(this.last)) return;
        this.coveredAt ??= this.last.document.version;
        this.entered(visible.find(({ document }) => document === this.last?.document));
      }),
    );
  }

  /** The document that holds the user's selection. */
  get document(): vscode.TextDocument | undefined {
    return this.last?.document;
  }

  view(): EditorView {
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    const editors = vscode.window.visibleTextEditors.filter(({ document }) => isWork(document.uri));
    const { last } = this;
    const current = last && (editors.includes(last) || tabs.some((tab) => holds(tab, last.document)));
    const ordered = [...new Set(current ? [last, ...editors] : editors)];
    for (const { document } of ordered) this.documents.share(document);
    return {
      tabs: describeTabs(tabs),
      editors: ordered.map((editor) => describeEditor(editor, editors.includes(editor) ? undefined : this.coveredAt)),
      buffers: this.documents.buffers(),
    };
  }

  private entered(editor: vscode.TextEditor | undefined): void {
    if (!editor || !isWork(editor.document.uri)) return;
    this.last = editor;
    this.coveredAt = undefined;
  }
}

/** What a tab shows: a document, or the modified and the original side of a diff. */
export function urisOf({ input }: vscode.Tab): vscode.Uri[] {
  const { uri, modified, original } = (input ?? {}) as Partial<vscode.TabInputText & vscode.TabInputTextDiff>;
  return [uri, modified, original].filter((each) => each !== undefined);
}

/** A closed tab's document stays loaded for a while, so only the tabs tell whether the user still has it open. */
function holds(tab: vscode.Tab, document: vscode.TextDocument): boolean {
  const notebook = vscode.workspace.notebookDocuments.find((each) =>
    each.getCells().some((cell) => cell.document === document),
  );
  const wanted = (notebook ?? document).uri.toString();
  return !document.isClosed && urisOf(tab).some((uri) => uri.toString() === wanted);
}

/** A file that is open in several groups is listed once. */
function describeTabs(tabs: vscode.Tab[]): EditorTab[] {
  const described = new Map<string, EditorTab>();
  for (const tab of tabs) {
    const [uri, original] = urisOf(tab);
    if (!uri || !isWork(uri)) continue;
    const key = [uri, original].join();
    const showing = tab.isActive || described.get(key)?.showing;
    described.set(key, { uri: uri.toString(), dirty: tab.isDirty, diff: original !== undefined, showing });
  }
  return [...described.values()];
}

function describeEditor({ document, selections, visibleRanges }: vscode.TextEditor, coveredAt?: number): EditorState {
  const onScreen = visibleRanges.reduce(
    (all, range) => all.union(range),
    visibleRanges[0] ?? new vscode.Range(0, 0, 0, 0),
  );
  return {
    uri: document.uri.toString(),
    version: coveredAt ?? document.version,
    selections: selections.map(lspRange),
    visible: coveredAt === undefined ? lspRange(onScreen) : undefined,
  };
}
