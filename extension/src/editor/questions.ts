import * as vscode from 'vscode';
import type { Answer, Question } from '../api.gen';
import { counted, oneLine, plain, type Host } from '../host';

/** More options than this, or longer ones, do not fit on a notification's buttons. */
const maxButtons = 3;
const maxButtonText = 36;
const otherAnswer = 'Answer…';

/** Puts agents' questions to the user without taking their keys: in a notification, and in the status bar meanwhile. */
export class Questions {
  private readonly waiting = new Map<Question, (answer: Answer) => void>();
  /** A notification cannot be taken down, so its buttons can be pressed after the agent has stopped waiting. */
  private readonly answered = new WeakSet<Question>();
  private readonly status = vscode.window.createStatusBarItem('question', vscode.StatusBarAlignment.Left);

  constructor(private readonly host: Host) {
    this.status.name = 'Mullion Questions';
    this.status.command = 'mullion.answerQuestion';
    this.status.backgroundColor = new vscode.ThemeColor('statusBarItem.warningBackground');
    host.command('mullion.answerQuestion', async () => {
      const [oldest] = this.waiting.keys();
      if (oldest) await this.pick(oldest);
      else host.tell('info', 'No agent is waiting for an answer.');
    });
    host.own(
      this.status,
      host.daemon.onDisconnect(() => {
        for (const question of this.waiting.keys()) this.finish(question, '');
      }),
    );
  }

  ask(question: Question, token: vscode.CancellationToken): Promise<Answer> {
    const { options } = question;
    const buttons = options.length <= maxButtons && options.join('').length <= maxButtonText ? options : [];
    void this.host.guard(async () => {
      const items = [...buttons.map((text) => ({ title: oneLine(text), text })), { title: otherAnswer, text: '' }];
      const choice = await vscode.window.showInformationMessage(
        plain(`${question.from} asks: ${question.text}`),
        ...items,
      );
      if (choice) await (choice.text ? this.answer(question, choice.text) : this.pick(question));
    });
    return new Promise((resolve) => {
      this.waiting.set(question, resolve);
      this.showWaiting();
      token.onCancellationRequested(() => this.finish(question, ''));
    });
  }

  private async pick(question: Question): Promise<void> {
    const options = question.options.map((text) => ({ label: oneLine(text), text }));
    const rest = [
      { label: '$(edit) Type an answer…', text: undefined },
      { label: '$(circle-slash) Do not answer', text: '' },
    ];
    const asking = { title: `${plain(question.from)} asks`, ignoreFocusOut: true };
    const picked = await vscode.window.showQuickPick([...options, ...rest], {
      ...asking,
      title: `${asking.title}: ${oneLine(question.text, question.text.length)}`,
    });
    if (!picked) return;
    const text = picked.text ?? (await vscode.window.showInputBox({ ...asking, prompt: plain(question.text) }));
    if (text !== undefined) await this.answer(question, text.trim());
  }

  private async answer(question: Question, text: string): Promise<void> {
    if (this.answered.has(question))
      throw new Error(`You have answered that already. Use Send Prompt to tell ${question.from} more.`);
    this.answered.add(question);
    if (this.finish(question, text) || !text) return;
    const { status, reason } = await this.host.daemon.request('mullion/pane/send', {
      pane: question.pane,
      text: `You asked: ${question.text}\n\nMy answer: ${text}`,
      queue: true,
    });
    if (status === 'refused') throw new Error(`Your answer "${text}" did not reach ${question.from}: ${reason}`);
    this.host.tell('info', `${question.from} had stopped waiting, so your answer goes as a message.`);
  }

  /** Reports whether the agent was still waiting. */
  private finish(question: Question, text: string): boolean {
    this.waiting.get(question)?.({ text });
    const waited = this.waiting.delete(question);
    this.showWaiting();
    return waited;
  }

  private showWaiting(): void {
    const [oldest] = this.waiting.keys();
    if (!oldest) {
      this.status.hide();
      return;
    }
    const { size } = this.waiting;
    this.status.text = `$(question) ${size > 1 ? counted(size, 'question') : `${plain(oldest.from)} asks`}`;
    this.status.tooltip = oldest.text;
    this.status.show();
  }
}
