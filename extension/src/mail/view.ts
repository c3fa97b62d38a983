import * as vscode from 'vscode';
import type { Mail, Message, Pane, Pause } from '../api.gen';
import { amber, icon, oneLine, plain, RowView, type Host, type ViewRow } from '../host';

interface Row extends ViewRow {
  message?: Message;
  /** The pane that the message is for. */
  pane?: Pane;
}

const icons: Record<Message['status'], vscode.ThemeIcon> = {
  queued: icon('watch', 'charts.blue'),
  unconfirmed: icon('warning', amber),
  delivered: icon('check'),
  refused: icon('circle-slash', 'disabledForeground'),
};
const ageRefreshMs = 10_000;

/** The Messages view: pauses, then what waits in the order of delivery, then outcomes, newest first. */
export class MessagesView implements vscode.Disposable {
  private readonly view: RowView<Row>;
  mail: Mail = { messages: [], pauses: [] };
  private only: Pane | undefined;
  private ageing: NodeJS.Timeout | undefined;

  constructor(private readonly host: Host) {
    this.view = new RowView(host, 'mullion.messages');
    host.own(
      host.panes.onDidClose(({ id }) => id === this.only?.id && this.filter(undefined)),
      this.view.tree.onDidChangeVisibility(() => this.refresh()),
    );
  }

  update(mail: Mail): void {
    this.mail = mail;
    this.refresh();
  }

  /** Reveals the view with one pane's messages, or with all. */
  async show(pane: Pane | undefined): Promise<void> {
    this.filter(pane);
    await vscode.commands.executeCommand('mullion.messages.focus');
  }

  dispose(): void {
    clearTimeout(this.ageing);
  }

  private refresh(): void {
    const { messages, pauses } = this.mail;
    const shown = messages.filter(({ from, to }) => !this.only || [from.pane, to.pane].includes(this.only.id));
    const open = shown.filter(isOpen);
    clearTimeout(this.ageing);
    if (open.length > 0 && this.view.tree.visible) this.ageing = setTimeout(() => this.refresh(), ageRefreshMs);
    const clock = new Intl.DateTimeFormat(vscode.env.language, { timeStyle: 'short' });
    const ended = shown.filter((message) => !isOpen(message)).reverse();
    this.view.show([...pauses.map(pauseRow), ...[...open, ...ended].map((message) => this.messageRow(message, clock))]);
  }

  private filter(pane: Pane | undefined): void {
    this.only = pane;
    this.view.tree.description = pane && `to and from ${plain(pane.name)}`;
    void vscode.commands.executeCommand('setContext', 'mullion.messagesFiltered', Boolean(pane));
    this.refresh();
  }

  private messageRow(message: Message, clock: Intl.DateTimeFormat): Row {
    const { id, status, reason, text } = message;
    const sent = new Date(message.sent);
    const when = isOpen(message) ? age(sent) : clock.format(sent);
    const outcome = status === 'queued' ? 'waiting' : status;
    const children =
      isOpen(message) && reason ? [{ description: oneLine(reason, 200), label: '', tooltip: reason }] : [];
    return {
      message,
      children,
      pane: this.host.panes.get(message.to.pane ?? ''),
      id: `${id} ${status}`,
      label: plain(parties(message)),
      description: `${outcome} ${when} · ${oneLine(text)}`,
      tooltip: `${parties(message)}, ${[outcome, reason].filter(Boolean).join(': ')}\n\n${oneLine(text, 600)}`,
      iconPath: icons[status],
      contextValue: status,
      collapsibleState: children.length > 0 ? vscode.TreeItemCollapsibleState.Expanded : undefined,
      click: 'mullion.openMessage',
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
    iconPath: icon('debug-pause', amber),
    contextValue: 'pause',
  };
}

function age(since: Date): string {
  const seconds = Math.max(0, Math.floor((Date.now() - since.getTime()) / 1000));
  if (seconds < 60) return `${seconds} s`;
  return seconds < 7200 ? `${Math.floor(seconds / 60)} min` : `${Math.floor(seconds / 3600)} h`;
}
