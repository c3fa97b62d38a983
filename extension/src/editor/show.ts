import * as vscode from 'vscode';
import type { LspShowDocumentParams, LspShowDocumentResult } from '../api.gen';
import type { Host } from '../host';
import { spareColumn } from '../host/column';
import { until } from '../host/until';
import { urisOf, type Observer } from './view';

/** Shows the user a file for an agent. Every key, and the selection, stay where the user had them. */
export class Presenter {
  private readonly highlight = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor('editor.findMatchHighlightBackground'),
  });
  private highlighted: vscode.TextEditor | undefined;

  constructor(
    private readonly host: Host,
    private readonly observer: Observer,
  ) {
    host.own(
      this.highlight,
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
        if (textEditor === this.highlighted && textEditor === vscode.window.activeTextEditor) this.unhighlight();
      }),
    );
  }

  async show({ uri: address, selection }: LspShowDocumentParams): Promise<LspShowDocumentResult> {
    const uri = vscode.Uri.parse(address, true);
    const isIt = (other: vscode.Uri) => other.toString() === uri.toString();
    const document = await asText(uri);
    if (!document) {
      const { tabGroups } = vscode.window;
      const showing = () => tabGroups.all.some(({ activeTab }) => activeTab && urisOf(activeTab).some(isIt));
      // This command activates any numbered column, but not the one beside. A notebook is slow to finish loading.
      const options = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true, preview: false };
      if (!showing()) void this.host.guard(() => vscode.commands.executeCommand('vscode.open', uri, options));
      return { success: await until(showing, [tabGroups.onDidChangeTabs, tabGroups.onDidChangeTabGroups]) };
    }

    const line = selection && document.lineAt(Math.min(selection.start.line, document.lineCount - 1)).range;
    const cursor = line && document !== this.observer.document ? line.with({ end: line.start }) : undefined;
    const editor =
      vscode.window.visibleTextEditors.find((each) => each.document === document) ??
      (await vscode.window.showTextDocument(document, {
        viewColumn: spareColumn((tab) => urisOf(tab).some(isIt)),
        preserveFocus: true,
        preview: false,
        selection: cursor,
      }));
    this.unhighlight();
    if (line) {
      editor.revealRange(line, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
      editor.setDecorations(this.highlight, [line]);
      this.highlighted = editor;
    }
    return { success: true };
  }

  private unhighlight(): void {
    this.highlighted?.setDecorations(this.highlight, []);
    this.highlighted = undefined;
  }
}

/** Pictures, notebooks and huge files are left to VS Code's own choice of editor. */
async function asText(uri: vscode.Uri): Promise<vscode.TextDocument | undefined> {
  if (uri.path.endsWith('.ipynb')) return undefined;
  return vscode.workspace.openTextDocument(uri).then(undefined, () => undefined);
}
