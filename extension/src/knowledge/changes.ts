import path from 'node:path';
import * as vscode from 'vscode';
import type { BaseParams, Changes, Pane } from '../api.gen';
import { counted, plain, type Host } from '../host';

const baseScheme = 'mullion-base';

/** One editor loads all the files that it compares, so past this many the user picks one. */
const mostInOneEditor = 300;

export function activateChanges(host: Host): void {
  const options = { isReadonly: true, isCaseSensitive: true };
  host.own(vscode.workspace.registerFileSystemProvider(baseScheme, baseFiles(host), options));
  host.paneCommand('mullion.showChanges', { placeHolder: "Whose checkout's changes?" }, (pane) => show(host, pane));
}

async function show(host: Host, pane: Pane): Promise<void> {
  const changes = await host.daemon.request('mullion/changes/list', { pane: pane.id });
  const since = changes.base === 'HEAD' ? 'the last commit' : changes.base;
  const title = `${pane.name}: changes since ${since}`;
  if (changes.files.length === 0) {
    host.tell('info', `${pane.name}'s checkout has no changes since ${since}.`);
    return;
  }
  let { files } = changes;
  if (files.length > mostInOneEditor) {
    const items = files.map((file) => ({ label: plain(file.path), description: file.kind, file }));
    const placeHolder = `${counted(files.length, 'file')} changed. Which one?`;
    const picked = await vscode.window.showQuickPick(items, { title: plain(title), placeHolder });
    if (!picked) return;
    files = [picked.file];
  }
  await vscode.commands.executeCommand(
    'vscode.changes',
    title,
    files.map((file) => sides(changes, file)),
  );
}

/** The file that names a comparison, then its two sides. One that was added or deleted has only one. */
function sides({ root, commit }: Changes, file: Changes['files'][number]): (vscode.Uri | undefined)[] {
  const now = vscode.Uri.file(path.join(root, file.path));
  const before = now.with({ scheme: baseScheme, query: JSON.stringify({ root, commit, path: file.path }) });
  const isNew = file.kind === 'added' || file.kind === 'untracked';
  return [now, isNew ? undefined : before, file.kind === 'deleted' ? undefined : now];
}

/** Serves bytes rather than text, so that VS Code decodes both sides alike. */
function baseFiles(host: Host): vscode.FileSystemProvider {
  const refuse = (): never => {
    throw vscode.FileSystemError.NoPermissions();
  };
  const never = () => new vscode.Disposable(() => undefined);
  return {
    async readFile(uri) {
      const { data } = await host.daemon.request('mullion/changes/base', JSON.parse(uri.query) as BaseParams);
      return Buffer.from(data, 'base64');
    },
    stat: () => ({ type: vscode.FileType.File, ctime: 0, mtime: 0, size: 0 }),
    onDidChangeFile: never,
    watch: never,
    readDirectory: refuse,
    createDirectory: refuse,
    writeFile: refuse,
    delete: refuse,
    rename: refuse,
  };
}
