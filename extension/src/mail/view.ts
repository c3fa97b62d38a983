import * as vscode from 'vscode';
import type { Mail, Message, Pane, Pause } from '../api.gen';
import { oneLine, plain, type Host } from '../host';

/** A row. Commands in its menus find the message, and the pane that it is for, on it. */
type Row = vscode.TreeItem & { message?: Message; pane?: Pane; details?: Row[] };

const amber = new vscode.ThemeColor('list.warningForeground');
const icons: Record<Message['status'], vscode.ThemeIcon> = {
  queued: new vscode.ThemeIcon('watch', new vscode.ThemeColor('charts.blue')),
  unconfirmed: new vscode.ThemeIcon('warning', amber),
  delivered: new vscode.ThemeIcon('check'),
  refused: new vscode.ThemeIcon('circle-slash', new vscode.ThemeColor('disabledForeground')),
};
const ageRefreshMs = 10_000;

/** The Messages view: pauses, then what waits in the order of delivery, then outcomes, newest first. */
export class MessagesView implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView('mullion.messages', { treeDataProvider: this });
  mail: Mail = { messages: [], pauses: [] };
  private only: Pane | undefined;
  private ageing: NodeJS.Timeout | undefined;

  constructor(private readonly host: Host) {
    host.own(host.panes.onDidClose(({ id }) => id === this.only?.id && this.filter(undefined)));
  }

  update(mail: Mail): void {
    this.mail = mail;
    this.changed.fire(undefined);
  }

  /** Reveals the view with one pane's messages, or with all. */
  async show(pane: Pane | undefined): Promise<void> {
    this.filter(pane);
    await vscode.commands.executeCommand('mullion.messages.focus');
  }

  /** VS Code asks only while the view can be seen, so a hidden one runs no timer. */
  getChildren(row?: Row): Row[] | undefined {
    if (row) return row.details;
    const { messages, pauses } = this.mail;
    const shown = messages.filter(({ from, to }) => !this.only || [from.pane, to.pane].includes(this.only.id));
    const open = shown.filter(isOpen);
    clearTimeout(this.ageing);
    if (open.length > 0) this.ageing = setTimeout(() => this.changed.fire(undefined), ageRefreshMs);
    const ended = shown.filter((message) => !isOpen(message)).reverse();
    return [...pauses.map(pauseRow), ...[...open, ...ended].map((message) => this.messageRow(message))];
  }

  getTreeItem(row: Row): Row {
    return row;
  }

  dispose(): void {
    clearTimeout(this.ageing);
    this.view.dispose();
  }

  private filter(pane: Pane | undefined): void {
    this.only = pane;
    this.view.description = pane && `to and from ${plain(pane.name)}`;
    void vscode.commands.executeCommand('setContext', 'mullion.messagesFiltered', Boolean(pane));
    this.changed.fire(undefined);
  }

  private messageRow(message: Message): Row {
    const { id, status, reason, text } = message;
    const sent = new Date(message.sent);
    const when = isOpen(message) ? age(sent) : sent.toLocaleTimeString(vscode.env.language, { timeStyle: 'short' });
    const outcome = status === 'queued' ? 'waiting' : status;
    const details =
      isOpen(message) && reason ? [{ description: oneLine(reason, 200), label: '', tooltip: reason }] : [];
    return {
      message,
      details,
      pane: this.host.panes.get(message.to.pane ?? ''),
      id: `${id} ${status}`,
      label: plain(parties(message)),
      description: `${outcome} ${when} · ${oneLine(text)}`,
      tooltip: `${parties(message)}, ${[outcome, reason].filter(Boolean).join(': ')}\n\n${oneLine(text, 600)}`,
      iconPath: icons[status],
      contextValue: status,
      collapsibleState: details.length > 0 ? vscode.TreeItemCollapsibleState.Expanded : undefined,
      command: { title: '', command: 'mullion.openMessage', arguments: [{ message }] },
    };
  }
}

/** "Vex → Rex" */
export function parties({ from, to }: Message): string {
  return `${nameOf(from)} → ${nameOf(to)}`;
}

function nameOf(party: Message['from']): string {
  return party.name ?? 'You';
}

/** Whether the message still waits, for its recipient or for the user. */
export function isOpen({ status }: Message): boolean {
  return status === 'queued' || status === 'unconfirmed';
}

export function explainPause({ between }: Pause): string {
  return between.length > 0
    ? `${between.map(nameOf).join(' and ')} keep messaging each other, so their messages are paused.`
    : 'Agents have sent many messages with no input from you, so their messages are paused.';
}

function pauseRow(pause: Pause): Row {
  return {
    label: plain(`Paused: ${pause.between.map(nameOf).join(' and ') || 'all agents'}`),
    tooltip: explainPause(pause),
    iconPath: new vscode.ThemeIcon('debug-pause', amber),
    contextValue: 'pause',
  };
}

function age(since: Date): string {
  const seconds = Math.max(0, Math.floor((Date.now() - since.getTime()) / 1000));
  if (seconds < 60) return `${seconds} s`;
  return seconds < 7200 ? `${Math.floor(seconds / 60)} min` : `${Math.floor(seconds / 3600)} h`;
}
