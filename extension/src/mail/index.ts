import * as vscode from 'vscode';
import type { Mail, Message } from '../api.gen';
import { isAgent, type Host } from '../host';
import { changeLimits } from './limits';
import { registerSending } from './send';
import { explainPause, isOpen, MessagesView, parties } from './view';

const scheme = 'mullion-message';

/** Sending prompts to agents, and following the messages between them. */
export function activate(host: Host): void {
  const { daemon } = host;
  const view = new MessagesView(host);
  const onAgent = (placeHolder: string) => ({ placeHolder, only: isAgent });
  const liftPauses = () => daemon.request('mullion/mail/lift', {});

  registerSending(host);
  host.paneCommand('mullion.paneMessages', onAgent('Whose messages?'), (pane) => view.show(pane));
  host.command('mullion.allMessages', () => view.show(undefined));
  host.paneCommand('mullion.releaseMessages', onAgent('Release the messages held for which pane?'), (pane) =>
    daemon.request('mullion/mail/release', { pane: pane.id }),
  );
  for (const id of ['mullion.withdrawMessage', 'mullion.dismissMessage']) {
    host.command(id, ({ message }: { message: Message }) =>
      daemon.request('mullion/mail/withdraw', { id: message.id }),
    );
  }
  host.command('mullion.liftPauses', liftPauses);
  host.command('mullion.changeLimits', () => changeLimits(host));
  host.command('mullion.openMessage', ({ message }: { message: Message }) => {
    const path = `/${parties(message).replaceAll('/', ' ')}.txt`;
    return vscode.window.showTextDocument(vscode.Uri.from({ scheme, path, query: message.id }));
  });

  host.own(
    view,
    vscode.workspace.registerTextDocumentContentProvider(scheme, {
      async provideTextDocumentContent({ query: id }) {
        const listed = view.mail.messages.find((message) => message.id === id);
        if (!listed) return 'This message is no longer in the log.';
        return (isOpen(listed) ? await daemon.request('mullion/mail/get', { id }) : listed).text;
      },
    }),
    daemon.onEvent('mullion/mail/changed', (mail) => {
      announce(mail, view.mail);
      view.update(mail);
    }),
  );

  /** Tells the user of new pauses and unconfirmed messages, since nothing moves until they act. */
  function announce(now: Mail, before: Mail): void {
    for (const pause of now.pauses) {
      if (before.pauses.some(({ since }) => since === pause.since)) continue;
      host.tell('warning', explainPause(pause), {
        'Let Them Go On': liftPauses,
        'Show Messages': () => view.show(undefined),
      });
    }
    for (const { id, to, status, reason } of now.messages) {
      const pane = host.panes.get(to.pane ?? '');
      if (status !== 'unconfirmed' || !pane) continue;
      if (before.messages.some((message) => message.id === id && message.status === status)) continue;
      host.tell('warning', `A message to ${pane.name} is unconfirmed: ${reason}.`, {
        'Show Pane': () => host.tabs.show(pane),
        'Show Messages': () => view.show(pane),
      });
    }
  }
}
