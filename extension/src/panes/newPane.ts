import * as vscode from 'vscode';
import type { Agent, OpenParams } from '../api.gen';
import { confirm, plain, type Host } from '../host';
import { chooseSetUp, WishForm } from './wish';

/** A quick pick item that acts when it is chosen. */
type Choice = vscode.QuickPickItem & { run?: () => unknown };

const separator: Choice = { label: '', kind: vscode.QuickPickItemKind.Separator };

/** Opens panes at the user's wish, and shows those that agents and commands open. */
export function registerNewPane(host: Host): void {
  const { daemon, tabs } = host;

  async function open(wish: OpenParams): Promise<void> {
    const progress = { location: vscode.ProgressLocation.Window, title: 'Opening a pane' };
    const panes = await vscode.window.withProgress(progress, () => daemon.request('mullion/pane/open', wish));
    for (const pane of panes) await tabs.show(pane, 'opened');
  }

  async function pickAgent(use: (agent: Agent) => unknown, more: Choice[]): Promise<void> {
    const agents = await daemon.request('mullion/agent/list', {});
    const installed = agents.filter((agent) => agent.installed);
    const choice = (agent: Agent): Choice => ({
      label: plain(agent.name),
      iconPath: new vscode.ThemeIcon(agent.plain ? 'terminal' : 'hubot'),
      run: () => use(agent),
    });
    const install = { label: 'Install an Agent…', iconPath: new vscode.ThemeIcon('cloud-download'), run: installAgent };
    await (installed.some((agent) => !agent.plain)
      ? choose('Which agent?', [...installed.map(choice), separator, ...more, install])
      : choose('No agent is installed. Install one?', [
          ...installChoices(agents),
          separator,
          ...installed.map(choice),
        ]));
  }

  async function installAgent(): Promise<void> {
    const choices = installChoices(await daemon.request('mullion/agent/list', {}));
    if (choices.length > 0) await choose('Install which agent?', choices);
    else host.tell('info', 'Every agent that Mullion knows is installed.');
  }

  const withOptions = {
    label: 'With Options…',
    description: 'first task, branch, count, permission mode',
    iconPath: new vscode.ThemeIcon('settings'),
    run: () =>
      pickAgent(async (agent) => new WishForm(agent, await daemon.request('mullion/repo/list', {}), open).show(), []),
  };

  host.command('mullion.newPane', () => pickAgent((agent) => open({ agent: agent.id }), [withOptions]));
  host.command('mullion.newPaneWithOptions', withOptions.run);
  host.command('mullion.installAgent', installAgent);
  host.command('mullion.worktreeSetUp', () => chooseSetUp(host));
  host.own(daemon.onEvent('mullion/pane/opened', (pane) => host.guard(() => tabs.show(pane, 'appeared'))));
}

async function choose(placeHolder: string, choices: Choice[]): Promise<void> {
  await (await vscode.window.showQuickPick(choices, { placeHolder }))?.run?.();
}

function installChoices(agents: Agent[]): Choice[] {
  return agents.flatMap(({ name, installed, install }) => {
    if (installed || !install) return [];
    const run = async () => {
      if (!(await confirm(`Install ${name}?`, `This runs in a new terminal:\n\n${install}`, 'Install'))) return;
      const terminal = vscode.window.createTerminal(`Install ${name}`);
      terminal.show();
      terminal.sendText(install);
    };
    return {
      label: plain(`Install ${name}`),
      description: plain(install),
      iconPath: new vscode.ThemeIcon('cloud-download'),
      run,
    };
  });
}
