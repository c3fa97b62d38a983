import * as vscode from 'vscode';
import { confirm, counted, errorMessage, plain, type Host } from '../host';
import type { Pane } from '../api.gen';

const hideExplained = 'explainedHiding';

/** The commands that show, rename, restart and close panes. */
export function registerActions(host: Host): void {
  const { daemon, panes, tabs } = host;

  host.paneCommand('mullion.showPane', { placeHolder: 'Go to which pane?' }, (pane) => tabs.show(pane));
  host.paneCommand('mullion.renamePane', { placeHolder: 'Rename which pane?' }, (pane) => rename(host, pane));
  host.paneCommand('mullion.closePane', { placeHolder: 'Close which pane?' }, (pane) => close(host, pane));
  host.paneCommand('mullion.restartPane', { placeHolder: 'Restart which pane?' }, async (pane) => {
    if (await mayInterrupt(pane, 'Restart', 'Its conversation is resumed.')) await host.restart([pane]);
  });
  host.command('mullion.stopAll', async () => {
    const working = panes.all.filter(isWorking).length;
    const drafting = panes.all.filter(({ draft }) => draft).map(({ name }) => name);
    const detail = [
      working > 0 && `${counted(working, 'agent')} will be stopped in the middle of work.`,
      drafting.length > 0 && `The unsent text in ${drafting.join(', ')} will be lost.`,
      'This ends every pane of this workspace. They stay in the list, and you can resume them.',
    ];
    if (await confirm('Stop all agents?', detail.filter(Boolean).join(' '), 'Stop All'))
      await daemon.request('mullion/pane/stopAll', {});
  });

  host.own(
    tabs.onDidHide((pane) => {
      if (pane.state === 'exited' || host.context.globalState.get(hideExplained)) return;
      void host.context.globalState.update(hideExplained, true);
      host.tell('info', `${pane.name} is still running: closing a tab only hides its pane. The Panes view lists it.`, {
        'Show Again': () => tabs.show(pane),
        'End It': () => close(host, panes.get(pane.id) ?? pane),
      });
    }),
  );
}

async function rename(host: Host, pane: Pane): Promise<void> {
  let name: string | undefined = pane.name;
  let prompt = 'You and the other agents call it by this nickname.';
  while ((name = await vscode.window.showInputBox({ title: plain(`Rename ${pane.name}`), value: name, prompt }))) {
    try {
      await host.daemon.request('mullion/pane/rename', { pane: pane.id, name });
      return;
    } catch (error) {
      prompt = plain(errorMessage(error));
    }
  }
}

async function close(host: Host, pane: Pane): Promise<void> {
  const waiting = pane.waiting ? `${counted(pane.waiting, 'waiting message')} will not be delivered.` : '';
  if (!(await mayInterrupt(pane, 'Close', waiting))) return;
  const { note } = await host.daemon.request('mullion/pane/close', { pane: pane.id, force: true });
  if (note) host.tell('info', note);
}

function isWorking({ state }: Pane): boolean {
  return state === 'busy' || state === 'blocked';
}

/** Asks first when ending a pane's process would lose a turn or a draft. */
async function mayInterrupt(pane: Pane, action: string, after: string): Promise<boolean> {
  const loss = isWorking(pane) ? 'is in the middle of a turn' : pane.draft && 'has unsent text in its input box';
  return !loss || confirm(`${action} ${pane.name}?`, `It ${loss}, which will be lost. ${after}`.trim(), action);
}
