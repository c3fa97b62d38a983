import * as vscode from 'vscode';
import type { Agent, Mode, OpenParams, Repo } from '../api.gen';
import { counted, errorMessage, oneLine, plain, type Host } from '../host';

type Field = vscode.QuickPickItem & { edit?: () => Promise<void> };

const rankMeanings: Record<Mode['rank'], string> = {
  asks: 'asks before it changes anything',
  sandboxed: 'changes its workspace freely, and asks for more',
  unattended: 'may do anything without asking',
};

/** The options of new panes, as a quick pick of fields. A refusal brings the form back with all that was typed. */
export class WishForm {
  private readonly wish: OpenParams;
  private repo: Repo | undefined;

  constructor(
    private readonly agent: Agent,
    private readonly repos: Repo[],
    private readonly open: (wish: OpenParams) => Promise<void>,
  ) {
    this.wish = { agent: agent.id };
    [this.repo] = repos;
  }

  async show(): Promise<void> {
    let refusal: string | undefined;
    for (;;) {
      const submit: Field = {
        label: `Open ${counted(this.wish.count ?? 1, 'Pane')}`,
        iconPath: new vscode.ThemeIcon(refusal ? 'error' : 'play'),
        detail: refusal,
      };
      const separator = { label: 'options', kind: vscode.QuickPickItemKind.Separator };
      const picked = await vscode.window.showQuickPick<Field>([submit, separator, ...this.fields()], {
        title: plain(`New ${this.agent.name} Pane`),
        placeHolder: 'Choose an option to change it',
        ignoreFocusOut: true,
      });
      if (!picked) return;
      try {
        await (picked.edit ? picked.edit() : this.open({ ...this.wish, repo: this.repo?.path }));
        if (!picked.edit) return;
      } catch (error) {
        refusal = plain(errorMessage(error));
      }
    }
  }

  private fields(): Field[] {
    const { agent, wish, repo } = this;
    const field = (label: string, icon: string, value: string, edit: () => Promise<void>): Field => ({
      label,
      iconPath: new vscode.ThemeIcon(icon),
      description: oneLine(value),
      edit,
    });
    const text = (key: 'task' | 'branch' | 'name', label: string, icon: string, unset: string, prompt: string) =>
      field(label, icon, wish[key] || unset, async () => {
        const value = await vscode.window.showInputBox({
          title: label,
          prompt,
          value: wish[key],
          ignoreFocusOut: true,
        });
        wish[key] = value?.trim() ?? wish[key];
      });
    const mode = agent.modes.find(({ id }) => id === wish.mode)?.name ?? 'its own default';
    const branchPrompt = 'The pane gets a worktree for this branch, which is made if it is new.';
    return [
      !agent.plain && text('task', 'First Task', 'tasklist', 'none', 'It is sent once the agent is ready.'),
      this.repos.length > 1 && field('Repository', 'repo', repo?.name ?? '', () => this.editRepo()),
      repo?.git && text('branch', 'Branch', 'git-branch', 'this checkout', branchPrompt),
      field('Count', 'layers', String(wish.count ?? 1), () => this.editCount()),
      agent.modes.length > 0 && field('Permission Mode', 'shield', mode, () => this.editMode()),
      text('name', 'Nickname', 'tag', 'chosen for you', 'You and the other agents call it by this name.'),
    ].flatMap((shown) => shown || []);
  }

  private async editRepo(): Promise<void> {
    this.repo = (await pickRepo(this.repos)) ?? this.repo;
    if (!this.repo?.git) delete this.wish.branch;
  }

  private async editCount(): Promise<void> {
    const count = await vscode.window.showInputBox({
      title: 'Count',
      prompt: 'How many panes to open, all with the same options.',
      value: String(this.wish.count ?? 1),
      validateInput: (text) => (/^\s*[1-9]\d{0,2}\s*$/.test(text) ? undefined : 'Enter a number of panes, such as 3.'),
    });
    if (count) this.wish.count = Number(count);
  }

  private async editMode(): Promise<void> {
    const modes = this.agent.modes.map(({ id, name, rank }) => ({
      id,
      label: plain(name),
      description: rankMeanings[rank],
    }));
    const own = { id: undefined, label: 'Its Own Default', description: "as the agent's settings say" };
    const picked = await vscode.window.showQuickPick([own, ...modes], { title: 'Permission Mode' });
    if (picked) this.wish.mode = picked.id;
  }
}

async function pickRepo(repos: Repo[]): Promise<Repo | undefined> {
  if (repos.length === 1) return repos[0];
  const items = repos.map((repo) => ({ repo, label: plain(repo.name), description: plain(repo.path) }));
  return (await vscode.window.showQuickPick(items, { placeHolder: 'Which repository?' }))?.repo;
}

/** Edits the command that prepares a project's new worktrees. */
export async function chooseSetUp({ daemon }: Host): Promise<void> {
  const repos = (await daemon.request('mullion/repo/list', {})).filter((repo) => repo.git);
  if (repos.length === 0) throw new Error('Worktrees need a git repository, and this window has none open.');
  const repo = await pickRepo(repos);
  if (!repo) return;
  const command = await vscode.window.showInputBox({
    title: plain(`Worktree Set-up for ${repo.name}`),
    prompt: 'This command runs in each new worktree before its agent starts. Leave it empty for none.',
    placeHolder: 'npm ci',
    value: repo.setUp,
  });
  if (command !== undefined) await daemon.request('mullion/repo/setUp', { repo: repo.path, command });
}
