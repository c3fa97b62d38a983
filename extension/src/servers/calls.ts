import * as vscode from 'vscode';
import type { ToolCall } from '../api.gen';
import { isAgent, loadPage, pageOptions, paced, type Host } from '../host';

const shownCalls = 200;

export interface CallsUpdate {
  calls: ToolCall[];
  panes: { id: string; name: string }[];
  pane: string;
}

/** The page asks for calls when it has loaded, and with a pane when the user picks one. */
export interface CallsWish {
  pane?: string;
}

/** The window's one panel of tool call cards. */
export class CallsPanel {
  private panel: vscode.WebviewPanel | undefined;
  private pane = '';

  constructor(private readonly host: Host) {
    const soon = paced(() => {
      if (this.panel?.visible) void this.update();
    });
    host.own(
      host.daemon.onEvent('mullion/server/callsChanged', soon),
      host.daemon.onConnect(soon),
      host.panes.onDidUpdate(soon),
    );
  }

  async show(pane = ''): Promise<void> {
    this.pane = pane;
    if (this.panel) {
      this.panel.reveal();
      await this.update();
      return;
    }
    // A hidden page is thrown away, and asks again when it is shown.
    this.panel = vscode.window.createWebviewPanel(
      'mullion.toolCalls',
      'Tool Calls',
      vscode.ViewColumn.Active,
      pageOptions,
    );
    this.panel.onDidDispose(() => (this.panel = undefined));
    this.panel.webview.onDidReceiveMessage((wish: CallsWish) => {
      this.pane = wish.pane ?? this.pane;
      return this.update();
    });
    loadPage(this.host.context, this.panel.webview, 'servers/calls');
  }

  private update(): Promise<void> {
    return this.host.guard(async () => {
      const pane = this.host.panes.get(this.pane)?.id ?? '';
      const calls = await this.host.daemon.request('mullion/server/calls', { pane, limit: shownCalls, watch: true });
      const panes = this.host.panes.all
        .filter((p) => isAgent(p) || p.id === pane)
        .map(({ id, name }) => ({ id, name }));
      await this.panel?.webview.postMessage({ calls, panes, pane } satisfies CallsUpdate);
    });
  }
}
