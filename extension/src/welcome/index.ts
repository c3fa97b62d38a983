import * as vscode from 'vscode';
import { Protocol, Version, type Check, type Daemon } from '../api.gen';
import { confirm, counted, plain, type Host } from '../host';

const checkIcons: Record<Check['status'], vscode.ThemeIcon> = {
  failed: new vscode.ThemeIcon('error'),
  missing: new vscode.ThemeIcon('circle-large-outline'),
  ok: new vscode.ThemeIcon('pass'),
};

/** The tour, the doctor, the log, and what the daemon has to tell the user. */
export function activate(host: Host): void {
  const { context, daemon, panes, tabs } = host;
  host.command('mullion.getStarted', () =>
    vscode.commands.executeCommand('workbench.action.openWalkthrough', `${context.extension.id}#tour`),
  );
  host.command('mullion.doctor', () => doctor(host));
  host.command('mullion.showLog', () => host.log.show());
  host.own(
    daemon.onConnect((info) => offerUpgrade(host, info)),
    daemon.onEvent('mullion/notice', (notice) => {
      const pane = panes.get(notice.pane ?? '');
      host.tell(notice.warning ? 'warning' : 'info', notice.text, pane && { Show: () => tabs.show(pane) });
    }),
  );
}

async function doctor(host: Host): Promise<void> {
  const checks = await host.daemon.request('mullion/doctor', {});
  const report = checks.map(({ status, name, detail, fix }) => [`${status}: ${name}: ${detail}`, fix].join(' ').trim());
  host.log.info(['Doctor', ...report].join('\n'));

  const failed = checks.filter(({ status }) => status === 'failed');
  const items = [...failed, ...checks.filter((check) => !failed.includes(check))].map((check) => ({
    check,
    label: plain(check.name),
    description: plain(check.detail),
    detail: check.fix && plain(check.fix),
    iconPath: checkIcons[check.status],
  }));
  const picked = await vscode.window.showQuickPick(items, {
    title: `Mullion Doctor: ${failed.length > 0 ? counted(failed.length, 'problem') : 'no problems'}`,
    placeHolder: 'Choose a line to read all of it in the log',
  });
  if (picked) host.log.show();
}

/** Agents outlive an update of the extension, and so does the daemon that runs them. */
function offerUpgrade(host: Host, { version, protocol }: Daemon): void {
  const order = version.localeCompare(Version, 'en', { numeric: true }) || protocol - Protocol;
  if (order > 0) {
    host.tell(
      'warning',
      `The daemon is Mullion ${version}, and this window has ${Version}. Update the extension, or reload.`,
    );
  } else if (order < 0) {
    host.tell('info', `Your agents still run on Mullion ${version}. Restart the daemon to use ${Version}.`, {
      'Restart and Resume': () => restartDaemon(host),
    });
  }
}

async function restartDaemon(host: Host): Promise<void> {
  const detail =
    'Turns in progress are lost, in all windows. Panes here are resumed now; resume the others in their windows.';
  if (!(await confirm('Restart every agent?', detail, 'Restart'))) return;
  const running = host.panes.all.filter(({ state }) => state !== 'exited');
  await host.daemon.restart();
  await host.restart(running);
}
