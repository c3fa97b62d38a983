import * as vscode from 'vscode';
import type { Memory, Project } from '../api.gen';
import { confirm, oneLine, type Host } from '../host';
import { answered, pickProject, type InProject } from './project';

export interface MemoryRow extends InProject {
  memory: Memory;
}

type Match = vscode.QuickPickItem & MemoryRow;

const mostMatches = 50;

export function activateMemory(host: Host): void {
  host.command('mullion.searchMemory', async (row?: InProject) => search(host, await pickProject(host, row)));
  host.command('mullion.editMemory', async (row?: Partial<MemoryRow>) =>
    edit(host, await pickProject(host, row), row?.memory),
  );
  host.command('mullion.remember', async (row?: InProject) => {
    const project = await pickProject(host, row);
    const prompt = 'A fact that every agent on this project can recall';
    const text = answered(await vscode.window.showInputBox({ title: 'Remember', prompt, ignoreFocusOut: true }));
    await host.daemon.request('mullion/memory/remember', { ...project, text });
  });
  host.command('mullion.forget', async ({ project, memory }: MemoryRow) => {
    if (await confirm('Forget this memory?', oneLine(memory.text, 500), 'Forget')) {
      await host.daemon.request('mullion/memory/forget', { ...project, id: memory.id });
    }
  });
}

/** "Rex (Claude Code) · 2030-05-06" */
export function attribution({ by = 'the user', date }: Memory): string {
  return oneLine([by === 'the user' ? 'you' : by, date].filter(Boolean).join(' · '));
}

async function edit(host: Host, project: Project, memory?: Memory): Promise<void> {
  const { path } = await host.daemon.request('mullion/memory/file', project);
  const selection = memory && new vscode.Range(memory.line - 1, 0, memory.line - 1, 0);
  await vscode.window.showTextDocument(vscode.Uri.file(path), { selection });
}

/** Shows what `recall` would find for an agent. */
async function search(host: Host, project: Project): Promise<void> {
  const picker = vscode.window.createQuickPick<Match>();
  picker.title = 'Memory';
  picker.placeholder = 'Search what agents have remembered';
  const update = async (query: string) => {
    const { memories, total } = await host.daemon.request('mullion/memory/recall', {
      ...project,
      query,
      limit: mostMatches,
    });
    if (query !== picker.value) return;
    picker.title = `Memory: ${total > memories.length ? `first ${memories.length} of ${total}` : `${total} found`}`;
    picker.items = memories.map((memory) => ({
      label: oneLine(memory.text, 300),
      detail: attribution(memory),
      alwaysShow: true, // The daemon also matches other forms of a word.
      project,
      memory,
    }));
  };
  picker.onDidChangeValue((query) => host.guard(() => update(query)));
  picker.onDidAccept(() => {
    const [match] = picker.selectedItems;
    if (!match) return;
    picker.hide();
    void host.guard(() => edit(host, project, match.memory));
  });
  picker.onDidHide(() => picker.dispose());
  await update('');
  picker.show();
}
