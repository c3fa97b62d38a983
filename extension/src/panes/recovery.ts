import { Protocol, Version, type Daemon } from '../api.gen';
import { confirm, counted, isAgent, type Host } from '../host';

/** Gets panes going again after the daemon has ended, and replaces a daemon that an update has left behind. */
export function registerRecovery(host: Host): void {
  const { daemon, panes, tabs } = host;
  let offerPending = false;
  let upgrading = false;

  async function resumeInterrupted(): Promise<void> {
    for (const pane of await daemon.request('mullion/pane/resumeAll', {})) {
      if (pane.state !== 'exited' && !tabs.terminalOf(pane)) await tabs.show(pane, 'opened');
    }
  }

  function offerResume(): void {
    const { length } = panes.all.filter((pane) => pane.interrupted);
    if (offerPending && length > 0) {
      host.tell('info', `${counted(length, 'pane')} ended when Mullion last stopped.`, { Resume: resumeInterrupted });
    }
    offerPending = false;
  }

  async function upgrade(): Promise<void> {
    const detail = 'Turns in progress and unsent text are lost, in all windows. Conversations are resumed.';
    if (!(await confirm('Restart Mullion and every agent?', detail, 'Restart'))) return;
    upgrading = true;
    try {
      await daemon.restart();
      await resumeInterrupted();
    } finally {
      upgrading = false;
    }
  }

  function compareVersions({ version, protocol }: Daemon): void {
    const order = protocol - Protocol || version.localeCompare(Version, 'en', { numeric: true });
    if (order > 0) {
      host.tell(
        'warning',
        `Mullion ${version} is running, and this window has ${Version}. Update the extension and reload.`,
      );
    } else if (order < 0) {
      host.tell('warning', `Your agents still run on Mullion ${version}. Restart it to use ${Version}.`, {
        'Restart Mullion': upgrade,
      });
    }
  }

  host.command('mullion.restartDaemon', upgrade);
  host.command('mullion.resumeAll', () =>
    // A plain terminal that ended by itself may have run a command that should not run twice.
    host.restart(panes.all.filter((pane) => pane.state === 'exited' && (isAgent(pane) || pane.interrupted))),
  );
  host.own(
    daemon.onConnect((info) => {
      offerPending = !upgrading;
      compareVersions(info);
    }),
    panes.onDidUpdate(offerResume),
  );
}
