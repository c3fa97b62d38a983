import * as vscode from 'vscode';
import type { Pane, Receipt } from '../api.gen';
import { errorMessage, isAgent, plain, type Host } from '../host';

/** The commands that send the user's own words to an agent. */
export function registerSending(host: Host): void {
  const { daemon } = host;
  host.paneCommand('mullion.sendPrompt', { placeHolder: 'Send a prompt to which agent?', only: isAgent }, (pane) =>
    compose(host, pane, {
      title: `Send Prompt to ${pane.name}`,
      prompt: 'It is typed once the agent is idle and its input box is empty.',
      send: (text) =>
        text.trim() ? daemon.request('mullion/pane/send', { pane: pane.id, text, queue: true }) : undefined,
    }),
  );
  host.paneCommand(
    'mullion.sendSelection',
    { placeHolder: 'Send the selection to which agent?', only: isAgent },
    (pane) =>
      compose(host, pane, {
        title: `Send Selection to ${pane.name}`,
        prompt: 'Say what to do with it, or leave this empty.',
        send: (text) => daemon.request('mullion/editor/sendSelection', { pane: pane.id, text }),
      }),
  );
}

interface Draft {
  title: string;
  prompt: string;
  /** Returns nothing when there is nothing to send. */
  send: (text: string) => Promise<Receipt> | undefined;
}

/** What was typed in boxes that closed without sending, by pane and title. */
const unsent = new Map<string, string>();

/** Asks for a text and sends it. After a refusal the box comes back with the text and the reason. */
async function compose(host: Host, pane: Pane, { title, prompt, send }: Draft): Promise<void> {
  const key = pane.id + title;
  let value = unsent.get(key) ?? '';
  unsent.delete(key);
  for (;;) {
    const { text, accepted } = await edit(plain(title), prompt, value);
    if (!accepted) {
      unsent.set(key, text);
      return;
    }
    try {
      const receipt = await send(text);
      if (receipt?.status === 'refused') throw new Error(receipt.reason);
      if (receipt) report(host, pane, receipt);
      return;
    } catch (error) {
      value = text;
      prompt = plain(`Not sent: ${errorMessage(error)}`);
    }
  }
}

/** Unlike showInputBox, this gives the text also when Esc or another picker closes the box. */
function edit(title: string, prompt: string, value: string): Promise<{ text: string; accepted: boolean }> {
  const box = Object.assign(vscode.window.createInputBox(), { title, prompt, value, ignoreFocusOut: true });
  return new Promise((resolve) => {
    const finish = (accepted: boolean) => {
      resolve({ text: box.value, accepted });
      box.dispose();
    };
    box.onDidAccept(() => finish(true));
    box.onDidHide(() => finish(false));
    box.show();
  });
}

function report(host: Host, pane: Pane, { id, status, reason }: Receipt): void {
  if (status === 'delivered') vscode.window.setStatusBarMessage(`$(check) Sent to ${plain(pane.name)}`, 4000);
  if (status === 'queued') {
    host.tell('info', `Your message waits: ${reason}.`, {
      Withdraw: () => host.daemon.request('mullion/mail/withdraw', { id }),
    });
  }
}
