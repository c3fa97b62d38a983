import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import type { Pane } from '../api.gen';
import { isTerminalTab, TabAddresses, terminalScheme } from './addresses';
import type { DaemonLink } from './daemon';
import { arrange, editorGroups, keepActiveGroup, place, type Occasion } from './layout';
import { isAgent, type PaneList } from './panes';
import { errorMessage, oneLine } from './text';

interface Tab {
  terminal: vscode.Terminal;
  /** The process of `mullion pane attach`, once the daemon has seen it. */
  pid?: number;
}

export function tabTitle(pane: Pane): string {
  return oneLine(pane.task ? `${pane.name}: ${pane.task}` : pane.name, 40);
}

/** This window's tabs of panes: editor-area terminals that run `mullion pane attach`. */
export class PaneTabs implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly hidden = new vscode.EventEmitter<Pane>();
  /** Fires when a pane gains or loses its tab. */
  readonly onDidChange = this.changed.event;
  /** Fires when the user closes the tab of a pane, which goes on running. */
  readonly onDidHide = this.hidden.event;

  private readonly tabs = new Map<string, Tab>();
  private readonly addresses = new TabAddresses();
  private readonly pids = new Map<vscode.Terminal, number>();
  private readonly listeners: vscode.Disposable;
  /** Tabs open one at a time, so that each can be told from the next. */
  private queue: Promise<unknown>;

  constructor(
    private readonly daemon: DaemonLink,
    private readonly panes: PaneList,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.listeners = vscode.Disposable.from(
      this.addresses,
      this.addresses.onDidPair(() => this.announce()),
      vscode.window.registerFileDecorationProvider(this.addresses),
      vscode.window.onDidOpenTerminal((terminal) => this.identify(terminal)),
      vscode.window.onDidCloseTerminal((terminal) => this.terminalClosed(terminal)),
      panes.onDidChange(({ pane }) => this.follow(pane)),
      panes.onDidClose((pane) => this.drop(pane.id)?.dispose()),
    );
    for (const terminal of vscode.window.terminals) void this.identify(terminal);
    this.queue = this.addresses.learnRestored();
  }

  terminalOf(pane: Pane): vscode.Terminal | undefined {
    return this.tabs.get(pane.id)?.terminal;
  }

  /** The pane behind a terminal, or behind the Uri of its tab. */
  paneAt(target: unknown): Pane | undefined {
    const path = target instanceof vscode.Uri && target.scheme === terminalScheme ? target.path : undefined;
    for (const [id, { terminal }] of this.tabs) {
      if (terminal === target || (path && path === this.addresses.pathOf(terminal))) return this.panes.get(id);
    }
    return undefined;
  }

  /** The pane whose tab is the active editor. */
  get active(): Pane | undefined {
    return this.paneIn(vscode.window.tabGroups.activeTabGroup.activeTab);
  }

  /** Whether a pane's tab is at the front of its group. */
  isVisible(pane: Pane): boolean {
    return editorGroups().some((group) => this.paneIn(group.activeTab)?.id === pane.id);
  }

  /** Opens a pane's tab, or brings it to the front. */
  show(pane: Pane, occasion: Occasion = 'work'): Promise<void> {
    const shown = this.queue.then(async () => {
      const terminal = this.terminalOf(pane);
      if (terminal) terminal.show(occasion !== 'work');
      else await this.open(this.panes.get(pane.id) ?? pane, occasion);
    });
    this.queue = shown.catch(() => undefined);
    return shown;
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private async open(pane: Pane, occasion: Occasion): Promise<void> {
    const daemon = this.daemon.info;
    const location = place(occasion, this.tiles());
    if (!daemon || !location) return;
    const groups = editorGroups().length;
    const first = vscode.window.terminals.length === 0;
    const learnt = this.addresses.learnNew(() => {
      const terminal = vscode.window.createTerminal({
        name: tabTitle(pane),
        shellPath: daemon.binary,
        shellArgs: ['pane', 'attach', pane.id, '--tab'],
        cwd: existsSync(pane.cwd) ? pane.cwd : undefined, // Paths in its output are links from here.
        env: { MULLION_SOCKET: daemon.socket, MULLION_PANE: null },
        iconPath: new vscode.ThemeIcon(isAgent(pane) ? 'hubot' : 'terminal'),
        location,
      });
      this.tabs.set(pane.id, { terminal });
    });
    await keepActiveGroup(location);
    await learnt;
    this.announce();
    if (editorGroups().length > groups) await arrange(this.tiles(), location.viewColumn);
    if (first && occasion === 'work') await this.refocus(pane);
  }

  /** A window's first terminal is given the focus while VS Code is still loading its emulator, and drops it. */
  private async refocus(pane: Pane): Promise<void> {
    const terminal = this.terminalOf(pane);
    await terminal?.processId;
    if (this.active?.id === pane.id) terminal?.show();
  }

  private tiles(): vscode.TabGroup[] {
    return editorGroups().filter(({ tabs }) => tabs.length > 0 && tabs.every((tab) => this.paneIn(tab)));
  }

  /** A tab names its terminal only by its label. Ours begin with a nickname, so they differ. */
  private paneIn(tab: vscode.Tab | undefined): Pane | undefined {
    if (!isTerminalTab(tab)) return undefined;
    return this.paneAt([...this.tabs.values()].find(({ terminal }) => terminal.name === tab?.label)?.terminal);
  }

  private async identify(terminal: vscode.Terminal): Promise<void> {
    const pid = await terminal.processId;
    if (pid === undefined || terminal.exitStatus) return;
    this.pids.set(terminal, pid);
    const pane = this.panes.all.find(({ tabs }) => tabs?.includes(pid));
    if (pane) this.follow(pane);
  }

  /**
   * Matches terminals to a pane by the processes that the daemon sees attached to it. A restored terminal has nothing
   * else to be known by, and one that has been moved to another group closes without an event.
   */
  private follow(pane: Pane): void {
    const tab = this.tabs.get(pane.id);
    const [terminal, pid] = [...this.pids].find(([, pid]) => pane.tabs?.includes(pid)) ?? [];
    if (terminal && tab?.pid !== pid) {
      this.tabs.set(pane.id, { terminal, pid });
      this.announce();
      if (!tab) this.repaint(pane);
    } else if (!terminal && tab?.pid !== undefined) {
      this.drop(pane.id);
      this.hidden.fire(pane);
    }
  }

  /** VS Code restores a tab's text, but not the keyboard and mouse modes that its program had set. */
  private repaint(pane: Pane): void {
    this.daemon.request('mullion/pane/repaint', { pane: pane.id }).catch((error: unknown) => {
      this.log.warn(`${pane.name} was not repainted: ${errorMessage(error)}`);
    });
  }

  private terminalClosed(terminal: vscode.Terminal): void {
    const pane = this.paneAt(terminal);
    this.pids.delete(terminal);
    if (!pane) return;
    this.drop(pane.id);
    if (terminal.exitStatus?.reason === vscode.TerminalExitReason.User) this.hidden.fire(pane);
  }

  private drop(id: string): vscode.Terminal | undefined {
    const terminal = this.tabs.get(id)?.terminal;
    if (!terminal) return undefined;
    this.tabs.delete(id);
    this.pids.delete(terminal);
    this.announce();
    return terminal;
  }

  private announce(): void {
    const paths = (panes: readonly Pane[]) =>
      panes.flatMap((pane) => {
        const terminal = this.terminalOf(pane);
        return (terminal && this.addresses.pathOf(terminal)) ?? [];
      });
    void vscode.commands.executeCommand('setContext', 'mullion.paneTabs', paths(this.panes.all));
    void vscode.commands.executeCommand('setContext', 'mullion.agentTabs', paths(this.panes.all.filter(isAgent)));
    this.changed.fire();
  }
}
