import * as vscode from 'vscode';
import type { Draft, Server, ServerPlace } from '../api.gen';
import { errorMessage, isAgent, loadPage, pageOptions, type Host } from '../host';
import { spareColumn } from '../host/column';
import type { FormSetup, FromForm, Outcome, ScopeChoice, Submission, ToForm } from './formMessages';
import { showLog } from './log';
import { logIn } from './login';
import { setSwitch } from './paneMenu';
import { connected } from './progress';

/** The form that adds or edits a server. Nothing is run or saved until the user submits it. */
export class ServerForm {
  /** Settles when the form closes, with the name of the server that it installed last. */
  readonly closed: Promise<string | undefined>;

  private readonly panel: vscode.WebviewPanel;
  /** The servers of a snippet that are still to come. */
  private remaining: Draft[] = [];
  private installed: { server: Server; place: ServerPlace } | undefined;
  private validation: vscode.CancellationTokenSource | undefined;
  private open = true;
  /** The name under which it was last submitted. */
  private tried = '';

  constructor(
    private readonly host: Host,
    private readonly place: ServerPlace,
    private readonly setup: FormSetup,
  ) {
    const name = setup.drafts[0]?.name ?? 'Server';
    // An agent's request must not take the keyboard, nor cover what the user is typing in.
    const where = setup.asker ? { viewColumn: spareColumn(), preserveFocus: true } : vscode.ViewColumn.Active;
    this.panel = vscode.window.createWebviewPanel(
      'mullion.serverForm',
      `${setup.edit ? 'Edit' : 'Add'} ${name}`,
      where,
      {
        ...pageOptions,
        retainContextWhenHidden: true, // Saved state would put keys on disk.
      },
    );
    this.panel.webview.onDidReceiveMessage((message: FromForm) => host.guard(() => this.receive(message)));
    this.closed = new Promise((resolve) => {
      this.panel.onDidDispose(() => {
        this.open = false;
        this.validation?.cancel();
        resolve(this.installed?.server.name);
      });
    });
    loadPage(host.context, this.panel.webview, 'servers/form');
  }

  /** Closes the form of an agent that has stopped waiting, unless the user has submitted it. */
  withdraw(): void {
    if (!this.tried) this.panel.dispose();
  }

  private async receive(message: FromForm): Promise<void> {
    if (message.type === 'ready') {
      this.post({ type: 'setup', title: this.panel.title, setup: this.setup, scopes: this.scopes() });
      this.offer(this.setup.drafts);
    } else if (message.type === 'snippet') {
      await this.host.daemon.request('mullion/server/draft', { snippet: message.text, source: 'The snippet' }).then(
        (drafts) => this.offer(drafts),
        (error: unknown) => this.post({ type: 'snippetError', text: errorMessage(error) }),
      );
    } else if (message.type === 'submit') {
      await this.submit(message.submission);
    } else if (message.step === 'cancel') {
      this.validation?.cancel();
    } else if (message.step === 'showLog') {
      await showLog({ name: this.tried }, vscode.ViewColumn.Beside);
    } else if (message.step === 'logIn' && this.installed) {
      const { server, place } = this.installed;
      this.succeed(await logIn(this.host, { ...place, name: server.name, scope: server.scope }), place);
    } else {
      if (message.step === 'switchOn' && this.installed) {
        await setSwitch(this.host, this.installed.place, this.installed.server.name, true);
      }
      if (message.step !== 'close' && this.remaining.length > 0) this.offer(this.remaining);
      else this.panel.dispose();
    }
  }

  private scopes(): ScopeChoice[] {
    const wanted = this.setup.edit ?? this.setup.scope ?? 'user';
    const panes = this.host.panes.all.filter((pane) => (this.place.pane ? pane.id === this.place.pane : isAgent(pane)));
    const choices: Omit<ScopeChoice, 'selected'>[] = [
      { label: 'All my projects', scope: 'user' },
      { label: 'This project', scope: 'project' },
      ...panes.map(({ id, name }) => ({ label: `Only ${name}`, scope: 'pane' as const, pane: id })),
    ];
    return choices.map((choice) => ({ ...choice, selected: choice.scope === wanted }));
  }

  private offer([draft, ...remaining]: Draft[]): void {
    this.remaining = remaining;
    if (draft) this.post({ type: 'draft', draft, remaining: remaining.map(({ name }) => name) });
  }

  private async submit({ name, entry, inputs, values, where, unchecked }: Submission): Promise<void> {
    const { daemon } = this.host;
    const place = where.pane ? { pane: where.pane } : this.place;
    const { token } = (this.validation = new vscode.CancellationTokenSource());
    let draft: Draft | undefined;
    this.report({ kind: 'busy', text: `Connecting to ${name || 'the server'}…`, steps: { cancel: 'Cancel' } });
    try {
      [draft] = await daemon.request('mullion/server/draft', { name, entry, inputs }, token);
      if (!draft) return;
      this.tried = draft.name;
      if (draft.notes || draft.inputs?.some(({ id }) => !(id in values))) {
        this.offer([draft, ...this.remaining]);
        this.report({ kind: 'note', text: 'Check the changes above, then connect again.', steps: {} });
        return;
      }
      const params = {
        ...place,
        name: draft.name,
        scope: where.scope,
        entry: draft.entry,
        inputs: draft.inputs,
        values,
      };
      const replace = this.setup.edit !== undefined;
      this.succeed(
        await daemon.request('mullion/server/add', { ...params, replace, unchecked }, token),
        place,
        unchecked,
      );
    } catch (error) {
      const text = errorMessage(error);
      const steps = text.includes('did not connect') ? { showLog: 'Show Log', saveAnyway: 'Save Anyway' } : {};
      if (token.isCancellationRequested)
        this.report({ kind: 'note', text: 'Cancelled. Nothing was saved.', steps: {} });
      else
        this.report({
          kind: 'error',
          text: text.replace(/\n(Get a key at|Its whole log:) .*/g, ''),
          keyUrl: draft?.keyUrl,
          steps,
        });
    }
  }

  private succeed(server: Server, place: ServerPlace, unchecked = false): void {
    this.installed = { server, place };
    const who = this.host.panes.get(place.pane ?? '')?.name ?? 'This Project';
    const next = this.remaining[0];
    this.report({
      kind: server.status === 'needs-auth' || unchecked ? 'note' : 'ok',
      text: `${server.name}: ${unchecked ? 'saved, not checked' : connected(server)}`,
      saved: true,
      steps: {
        ...(server.status === 'needs-auth' && { logIn: 'Log In' }),
        ...(!server.enabled && { switchOn: `Switch On for ${who}` }),
        ...(next ? { next: `Next: ${next.name}` } : { close: server.enabled ? 'Done' : 'Leave Off' }),
      },
    });
  }

  private report(outcome: Outcome): void {
    this.post({ type: 'outcome', outcome });
  }

  private post(message: ToForm): void {
    if (this.open) void this.panel.webview.postMessage(message);
  }
}
