import path from 'node:path';
import * as vscode from 'vscode';
import type { Project, Skill, SkillScope } from '../api.gen';
import { confirm, isAgent, plain, type Host } from '../host';
import { answered, pickProject, type InProject } from './project';

export interface SkillRow extends InProject {
  skill: Skill;
}

type Destination = Project & { scope: SkillScope };

export const manifestName = 'SKILL.md';
const bundledScheme = 'mullion-skill';

export function activateSkills(host: Host): void {
  host.own(
    vscode.workspace.registerTextDocumentContentProvider(bundledScheme, {
      provideTextDocumentContent: async (uri) =>
        (await host.daemon.request('mullion/skill/read', { name: uri.query, scope: 'bundled' })).text,
    }),
    vscode.workspace.onDidSaveTextDocument(({ fileName }) => {
      if (path.basename(fileName) === manifestName) host.daemon.notify('mullion/skill/edited', {});
    }),
  );
  host.command('mullion.openSkill', ({ skill }: SkillRow) => open(skill));
  host.command('mullion.addSkill', (row?: InProject) => add(host, row));
  host.command('mullion.newSkill', (row?: InProject) => create(host, row));
  host.command('mullion.removeSkill', async ({ project, skill: { name, scope, dir } }: SkillRow) => {
    if (await confirm(`Remove the skill ${name}?`, `Its folder is deleted:\n${dir}`, 'Remove')) {
      await host.daemon.request('mullion/skill/remove', { ...project, name, scope });
    }
  });
}

async function open({ name, dir }: Skill): Promise<void> {
  const bundled = vscode.Uri.from({ scheme: bundledScheme, path: `/${name}.md`, query: name });
  await vscode.window.showTextDocument(dir ? vscode.Uri.file(path.join(dir, manifestName)) : bundled);
}

async function add(host: Host, row?: InProject): Promise<void> {
  const title = 'Add Skill';
  const source = await askSource(title);
  const destination = await pickDestination(host, title, row, true);
  const options = { location: vscode.ProgressLocation.Notification, title: 'Adding skills…', cancellable: true };
  const added = await vscode.window.withProgress(options, (_, token) =>
    host.daemon.request('mullion/skill/add', { ...destination, source }, token),
  );
  const [first] = added;
  if (first) host.tell('info', `Added ${added.map(({ name }) => name).join(', ')}.`, { Open: () => open(first) });
}

async function askSource(title: string): Promise<string> {
  const [folder, url] = [{ label: '$(folder) From a Folder' }, { label: '$(repo) From a Git URL' }];
  if (answered(await vscode.window.showQuickPick([folder, url], { title })) === url) {
    const prompt = 'A git URL. To add one skill of many, end it with #path/to/skill.';
    return answered(await vscode.window.showInputBox({ title, prompt, ignoreFocusOut: true }));
  }
  const defaultUri = vscode.workspace.workspaceFolders?.[0]?.uri;
  const picked = await vscode.window.showOpenDialog({
    title,
    defaultUri,
    canSelectFolders: true,
    canSelectFiles: false,
  });
  return answered(picked?.[0]).fsPath;
}

async function create(host: Host, row?: InProject): Promise<void> {
  const title = 'New Skill';
  const ask = async (prompt: string) =>
    answered(await vscode.window.showInputBox({ title, prompt, ignoreFocusOut: true }));
  const name = await ask('A name in lower-case letters, digits and hyphens, such as code-review');
  const description = await ask('When should an agent use it?');
  // A pane's skills go when it closes, which is no place for the only copy of one.
  const destination = await pickDestination(host, title, row, false);
  await open(await host.daemon.request('mullion/skill/create', { ...destination, name, description }));
  await vscode.commands.executeCommand('cursorBottom');
}

async function pickDestination(
  host: Host,
  title: string,
  row: InProject | undefined,
  offerPanes: boolean,
): Promise<Destination> {
  const items: (vscode.QuickPickItem & { scope: SkillScope; pane?: string })[] = [
    { label: 'This Project', description: 'and all its worktrees', scope: 'project' },
    { label: 'Every Project', scope: 'user' },
  ];
  for (const { id, name, number } of offerPanes ? host.panes.all.filter(isAgent) : []) {
    items.push({
      label: `Only ${plain(name)}`,
      description: `pane ${number}, until it closes`,
      scope: 'pane',
      pane: id,
    });
  }
  const { scope, pane } = answered(await vscode.window.showQuickPick(items, { title, placeHolder: 'Who gets it?' }));
  return scope === 'project' ? { ...(await pickProject(host, row)), scope } : { pane, scope };
}
