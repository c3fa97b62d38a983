import path from 'node:path';
import * as vscode from 'vscode';
import type { Entries, Pane } from '../api.gen';
import { isAgent, type Host } from '../host';

const scheme = 'mullion-setup';

/** The one-time entry of a CLI that reads MCP servers only from its own files. */
export function registerSetup(host: Host): void {
  const { daemon, context } = host;
  const changed = new vscode.EventEmitter<vscode.Uri>();
  const noticed = new Set<string>();
  const dismissed = (pane: Pane) => `setupDismissed.${pane.agent}`;
  const page = (pane: Pane) =>
    vscode.Uri.from({ scheme, path: `/MCP Setup for ${pane.agentName.replaceAll('/', ' ')}`, query: pane.id });

  async function add(pane: Pane): Promise<void> {
    await daemon.request('mullion/entries/add', { pane: pane.id });
    changed.fire(page(pane));
    host.tell('info', `${pane.agentName} is set up. Restart ${pane.name} to give it Mullion's tools.`, {
      Restart: () => vscode.commands.executeCommand('mullion.restartPane', { pane }),
    });
  }

  async function show(pane: Pane): Promise<void> {
    const { files } = await daemon.request('mullion/entries/get', { pane: pane.id });
    if (files.length === 0) {
      host.tell('info', `${pane.agentName} needs no set-up: it is given Mullion's tools each time it starts.`);
      return;
    }
    changed.fire(page(pane));
    await vscode.window.showTextDocument(page(pane));
    const missing = files.filter(({ present }) => !present);
    const copies = missing.map(
      ({ path: file, text }) =>
        [
          missing.length > 1 ? `Copy ${path.basename(file)}` : 'Copy',
          () => vscode.env.clipboard.writeText(text),
        ] as const,
    );
    if (missing.length > 0) {
      host.tell('info', `Add this to the settings of ${pane.agentName}?`, {
        'Add It for Me': () => add(pane),
        ...Object.fromEntries(copies),
      });
    }
  }

  host.paneCommand('mullion.mcpSetup', { placeHolder: 'Set up which agent?', only: isAgent }, show);
  host.own(
    vscode.workspace.registerTextDocumentContentProvider(scheme, {
      onDidChange: changed.event,
      provideTextDocumentContent: async ({ query }) =>
        describe(await daemon.request('mullion/entries/get', { pane: query })),
    }),
    host.panes.onDidChange(({ pane }) => {
      if (!pane.needsSetup || noticed.has(pane.agent) || context.globalState.get(dismissed(pane))) return;
      noticed.add(pane.agent);
      host.tell('warning', `${pane.agentName} needs a one-time entry in its settings to use Mullion's tools.`, {
        'MCP Setup…': () => show(pane),
        "Don't Show Again": () => context.globalState.update(dismissed(pane), true),
      });
    }),
  );
}

function describe({ agentName, files }: Entries): string {
  const introduction =
    `${agentName} reads MCP servers only from its own files.\n` +
    'This entry holds no address and no key.\nIt does nothing outside a Mullion pane.';
  const entries = files.map(
    ({ path, text, present }) => `${present ? 'Already in' : 'To add to'}\n${path}\n\n${text.trim()}`,
  );
  return `${[introduction, ...entries].join('\n\n')}\n`;
}
