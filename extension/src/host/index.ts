import * as vscode from 'vscode';
import type { Pane } from '../api.gen';
import { DaemonLink } from './daemon';
import { describePane, lookOf, paneIcon, PaneList } from './panes';
import { PaneTabs } from './tabs';
import { errorMessage, plain } from './text';
import { lspFolder, windowOptions } from './window';

export { amber, icon, red } from './icons';
export { paced } from './paced';
export { loadPage, pageOptions } from './page';
export { isAgent } from './panes';
export { RowView, type ViewRow } from './rows';
export { confirm, counted, errorMessage, oneLine, plain } from './text';

export interface PaneQuestion {
  placeHolder: string;
  /** Limits the panes on offer. */
  only?: (pane: Pane) => boolean;
}

/** What every feature is given. */
export class Host {
  readonly log = vscode.window.createOutputChannel('Mullion', { log: true });
  readonly daemon: DaemonLink;
  readonly panes: PaneList;
  readonly tabs: PaneTabs;

  constructor(readonly context: vscode.ExtensionContext) {
    const daemon = new DaemonLink(context.asAbsolutePath('bin/mullion'), this.log);
    this.daemon = daemon;
    this.panes = new PaneList(daemon);
    this.tabs = new PaneTabs(daemon, this.panes, this.log);
    const describeWindow = () => daemon.notify('mullion/window/changed', windowOptions());
    this.own(
      this.tabs,
      daemon,
      this.log,
      vscode.window.onDidChangeActiveColorTheme(describeWindow),
      // Agents are answered by the window that the user was in last.
      vscode.window.onDidChangeWindowState(({ focused, active }) => {
        if (focused && active) describeWindow();
      }),
      vscode.workspace.onDidChangeWorkspaceFolders(({ added, removed }) => {
        const event = { added: added.map(lspFolder), removed: removed.map(lspFolder) };
        daemon.notify('workspace/didChangeWorkspaceFolders', { event });
      }),
    );
  }

  /** Disposes of things when the extension ends. */
  own(...disposables: vscode.Disposable[]): void {
    this.context.subscriptions.push(...disposables);
  }

  /** Registers a command. What it throws is shown to the user, as text. */
  command(id: string, run: (...args: never[]) => unknown): void {
    this.own(vscode.commands.registerCommand(id, (...args: never[]) => this.guard(() => run(...args))));
  }

  /** Registers a command that acts on the pane whose menu it came from, or on one that the user picks. */
  paneCommand(id: string, question: PaneQuestion, run: (pane: Pane) => unknown): void {
    this.command(id, async (target: unknown) => {
      const pane = await this.pickPane(target, question);
      if (pane) await run(pane);
    });
  }

  /** Runs work that no caller waits for, and shows the user what it throws. */
  async guard(work: () => unknown): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (error instanceof vscode.CancellationError) return;
      this.log.error(error instanceof Error ? error : String(error));
      void vscode.window.showErrorMessage(plain(errorMessage(error)));
    }
  }

  /** Shows a notification of anyone's text, with buttons that run the given actions. */
  tell(kind: 'info' | 'warning', text: string, actions: Record<string, () => unknown> = {}): void {
    const show = kind === 'info' ? vscode.window.showInformationMessage : vscode.window.showWarningMessage;
    void this.guard(async () => {
      const choice = await show(plain(text), ...Object.keys(actions));
      if (choice) await actions[choice]?.();
    });
  }

  /** Restarts panes without asking, resumes their conversations, and gives a tab to those that have none. */
  async restart(panes: Pane[]): Promise<void> {
    const restart = async (pane: Pane) => {
      if (!this.tabs.terminalOf(pane)) void this.guard(() => this.tabs.show(pane, 'opened'));
      await this.daemon.request('mullion/pane/restart', { pane: pane.id, force: true });
    };
    await Promise.all(panes.map((pane) => this.guard(() => restart(pane))));
  }

  /**
   * The pane that a command's first argument stands for: the Uri of its tab, its terminal, or anything with a `pane`,
   * such as its row. For any other argument the user picks one.
   */
  async pickPane(target: unknown, { placeHolder, only = () => true }: PaneQuestion): Promise<Pane | undefined> {
    const id = (target as { pane?: Pane } | undefined)?.pane?.id;
    const given = id ? this.panes.get(id) : this.tabs.paneAt(target);
    if (given) return given;
    if (id) throw new Error('That pane has been closed.');

    const active = this.tabs.active?.id;
    const panes = this.panes.all.filter(only).sort((a, b) => Number(b.id === active) - Number(a.id === active));
    if (panes.length === 0) {
      const text = this.panes.all.length === 0 ? 'No panes are open.' : 'That applies to none of the open panes.';
      this.tell('info', text, { 'New Pane': () => vscode.commands.executeCommand('mullion.newPane') });
      return undefined;
    }
    const items = panes.map((pane) => ({
      id: pane.id,
      label: plain(pane.name),
      description: `pane ${pane.number} · ${describePane(pane)}`,
      detail: plain(pane.task),
      iconPath: paneIcon(lookOf(pane)),
    }));
    const picked = await vscode.window.showQuickPick(items, { placeHolder, matchOnDescription: true });
    return picked && this.panes.get(picked.id);
  }
}
