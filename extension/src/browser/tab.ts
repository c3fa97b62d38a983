import * as vscode from 'vscode';
import type { BrowserScene } from '../api.gen';
import { loadPage, type Host } from '../host';
import type { Action, Update } from './messages';

/** The tab of one pane's page. The browser takes pictures only while such a tab is visible. */
export class PageTab {
  private watching: vscode.CancellationTokenSource | undefined;
  /** A hidden webview is unloaded, and says when it is back. */
  private ready = false;

  constructor(
    private readonly host: Host,
    private readonly pane: string,
    readonly panel: vscode.WebviewPanel,
  ) {
    const listeners = vscode.Disposable.from(
      panel.webview.onDidReceiveMessage((action: Action) => host.guard(() => this.act(action))),
      panel.onDidChangeViewState(() => {
        if (!panel.visible) this.pause();
      }),
      host.daemon.onConnect(() => this.watch()),
      host.panes.onDidUpdate(() => {
        if (!this.entitle()) panel.dispose();
      }),
    );
    panel.onDidDispose(() => {
      listeners.dispose();
      this.pause();
    });
    this.entitle();
    loadPage(host.context, panel.webview, 'browser/tab');
  }

  /** Resolves when the window has the scene, so a slow link gets fewer of them. */
  async show(scene: BrowserScene): Promise<void> {
    await this.post({ kind: 'scene', scene });
  }

  /** Starts afresh, because the agent may have a new page. */
  watch(): void {
    this.watching?.cancel();
    if (!this.ready) return;
    const { token } = (this.watching = new vscode.CancellationTokenSource());
    const ended = async () => {
      if (token.isCancellationRequested) return;
      await this.post({ kind: 'absent', text: 'This agent has no page open. It will appear here when it opens one.' });
    };
    void this.host.daemon.request('mullion/browser/watch', { pane: this.pane }, token).then(ended, ended);
  }

  private pause(): void {
    this.ready = false;
    this.watching?.cancel();
  }

  /** Reports whether the pane is still open. */
  private entitle(): boolean {
    const pane = this.host.panes.get(this.pane);
    if (pane) this.panel.title = `Browser · ${pane.name}`;
    return pane !== undefined;
  }

  private post(update: Update): Thenable<boolean> {
    return this.panel.webview.postMessage(update);
  }

  private async act(action: Action): Promise<void> {
    const { pane } = this;
    const { daemon } = this.host;
    switch (action.kind) {
      case 'ready':
        this.ready = true;
        this.watch();
        await this.post({ kind: 'pane', pane });
        return;
      case 'gesture':
        daemon.notify('mullion/browser/gesture', { pane, gesture: action.gesture });
        return;
      case 'navigate':
        await daemon.request('mullion/browser/navigate', { pane, address: action.address });
        return;
      case 'copy': {
        const text = await daemon.request('mullion/browser/copy', { pane });
        if (text) await vscode.env.clipboard.writeText(text);
      }
    }
  }
}
