import * as vscode from 'vscode';
import type { Check } from '../api.gen';
import { counted, plain, type Host } from '../host';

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
