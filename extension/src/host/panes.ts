import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import type { Pane } from '../api.gen';
import type { DaemonLink } from './daemon';
import { amber, icon, red } from './icons';
import { plain } from './text';

export interface PaneChange {
  pane: Pane;
  /** Missing for a pane that is new to this window. */
  before?: Pane;
}

/** How a state is shown, in rows, pickers and tabs. */
export interface Look {
  word: string;
  icon: string;
  /** What fits on a tab: one character. */
  badge?: string;
  color?: string;
}

const looks: Record<Pane['state'], Look> = {
  starting: { word: 'starting', icon: 'loading~spin', badge: '…' },
  idle: { word: 'idle', icon: 'circle-large-outline', badge: '○' },
  busy: { word: 'busy', icon: 'loading~spin', badge: '●', color: 'charts.blue' },
  blocked: { word: 'needs you', icon: 'bell-dot', badge: '!', color: amber },
  unknown: { word: 'unknown screen', icon: 'question', badge: '?' },
  exited: { word: 'exited', icon: 'circle-slash', badge: '■', color: 'disabledForeground' },
  running: { word: 'running', icon: 'terminal' },
};

export function lookOf(pane: Pane): Look {
  return pane.exitCode
    ? { word: `failed (code ${pane.exitCode})`, icon: 'error', badge: '■', color: red }
    : looks[pane.state];
}

export function paneIcon(look: Look): vscode.ThemeIcon {
  return icon(look.icon, look.color);
}

/** "Claude Code · busy · main" */
export function describePane(pane: Pane, look = lookOf(pane)): string {
  return plain([pane.agentName, look.word, pane.project, pane.branch].filter(Boolean).join(' · '));
}

export function isAgent(pane: Pane): boolean {
  return pane.agent !== 'shell';
}

/** The workspace's panes, as the daemon last described them. */
export class PaneList {
  private readonly changed = new vscode.EventEmitter<PaneChange>();
  private readonly closed = new vscode.EventEmitter<Pane>();
  private readonly updated = new vscode.EventEmitter<void>();
  /** Fires for each pane that is new or has changed. */
  readonly onDidChange = this.changed.event;
  readonly onDidClose = this.closed.event;
  /** Fires once for each list that the daemon sends, after the events for single panes. */
  readonly onDidUpdate = this.updated.event;

  private panes = new Map<string, Pane>();

  constructor(daemon: DaemonLink) {
    daemon.onEvent('mullion/panes/changed', (panes) => this.replace(panes));
  }

  /** In order of number. */
  get all(): Pane[] {
    return [...this.panes.values()];
  }

  get(id: string): Pane | undefined {
    return this.panes.get(id);
  }

  private replace(panes: Pane[]): void {
    const previous = this.panes;
    this.panes = new Map(panes.map((pane) => [pane.id, pane]));
    for (const pane of previous.values()) if (!this.panes.has(pane.id)) this.closed.fire(pane);
    for (const pane of panes) {
      const before = previous.get(pane.id);
      if (!isDeepStrictEqual(before, pane)) this.changed.fire({ pane, before });
    }
    this.updated.fire();
  }
}
