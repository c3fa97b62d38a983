import * as vscode from 'vscode';
import type { Pane } from '../api.gen';
import { paced, type Host } from '../host';
import { tabEvents } from '../host/addresses';
import { lookOf, type Look, type PaneChange } from '../host/panes';

type News = 'needs you' | 'has finished' | 'has failed';

const unseenResult: Look = { word: 'finished', icon: 'pass', badge: '✓', color: 'charts.green' };
/** Panes that finish this close together share a notification. */
const gatherMs = 2000;
const mostNamed = 4;

/** Tracks which panes wait for the user, and says so once for those that are out of sight. */
export class Attention {
  private readonly changed = new vscode.EventEmitter<void>();
  /** Fires when a pane's unseen result comes or goes. */
  readonly onDidChange = this.changed.event;

  /** What the user has been told of panes that they have not looked at since. */
  private readonly told = new Map<string, News>();
  /** Agents in a turn, whatever they show on the way to its end. */
  private readonly working = new Set<string>();
  private finished: Pane[] = [];
  private readonly tellFinishedSoon = paced(() => this.tellFinished(), gatherMs);

  constructor(private readonly host: Host) {
    host.own(
      host.panes.onDidChange((change) => this.follow(change)),
      host.panes.onDidClose(({ id }) => [this.told, this.working].map((panes) => panes.delete(id))),
      ...tabEvents.map((event) => event(() => this.forgetSeen())),
    );
    host.command('mullion.nextPane', () => this.showNext());
  }

  /** Whether a pane finished out of sight, and has not been looked at. */
  hasUnseenResult(pane: Pane): boolean {
    return pane.state === 'idle' && this.told.get(pane.id) === 'has finished';
  }

  lookOf(pane: Pane): Look {
    return this.hasUnseenResult(pane) ? unseenResult : lookOf(pane);
  }

  /** The panes that wait for the user, those that cannot go on first. */
  waiting(): Pane[] {
    const { all } = this.host.panes;
    const stuck = (pane: Pane) => pane.state === 'blocked' || Boolean(pane.unconfirmed);
    const unseen = (pane: Pane) => this.hasUnseenResult(pane) || this.told.get(pane.id) === 'has failed';
    return [...all.filter(stuck), ...all.filter((pane) => !stuck(pane) && unseen(pane))];
  }

  private follow({ pane, before }: PaneChange): void {
    if (pane.state === before?.state) return;
    if (pane.state === 'busy') this.working.add(pane.id);
    const turnEnded = (pane.state === 'idle' || pane.state === 'exited') && this.working.delete(pane.id);
    // A block that was answered elsewhere, or a failure that was restarted, is over. A result stays unseen.
    if (this.told.get(pane.id) !== 'has finished') this.told.delete(pane.id);
    if (!before) return;
    if (pane.state === 'blocked') this.report(pane, 'needs you');
    else if (pane.exitCode) this.report(pane, 'has failed');
    else if (turnEnded && pane.state === 'idle') this.report(pane, 'has finished');
  }

  private report(pane: Pane, news: News): void {
    if (this.host.tabs.isVisible(pane) || this.told.get(pane.id) === news) return;
    this.told.set(pane.id, news);
    this.changed.fire();
    const wanted = vscode.workspace.getConfiguration('mullion').get<string>('notify');
    if (wanted === 'never' || (wanted === 'blocked' && news === 'has finished')) return;
    if (news === 'has finished') {
      this.finished.push(pane);
      this.tellFinishedSoon();
    } else {
      this.host.tell('warning', `${pane.name} ${news}.`, { Show: () => this.host.tabs.show(pane) });
    }
  }

  private tellFinished(): void {
    const panes = this.finished.filter(({ id }) => this.told.get(id) === 'has finished');
    this.finished = [];
    const [first] = panes;
    if (!first) return;
    const names = panes.slice(0, mostNamed).map(({ name }) => name);
    if (panes.length > mostNamed) names.push(`${panes.length - mostNamed} more`);
    const text = `${new Intl.ListFormat('en-GB').format(names)} ${panes.length > 1 ? 'have' : 'has'} finished.`;
    this.host.tell('info', text, { Show: () => this.host.tabs.show(first) });
  }

  private forgetSeen(): void {
    for (const id of this.told.keys()) {
      const pane = this.host.panes.get(id);
      if (!pane || !this.host.tabs.isVisible(pane)) continue;
      this.told.delete(id);
      this.changed.fire();
    }
  }

  private async showNext(): Promise<void> {
    const waiting = this.waiting();
    const current = waiting.findIndex(({ id }) => id === this.host.tabs.active?.id);
    const next = waiting[(current + 1) % waiting.length];
    if (next) await this.host.tabs.show(next);
    else vscode.window.setStatusBarMessage('$(check) No pane needs you', 3000);
  }
}
