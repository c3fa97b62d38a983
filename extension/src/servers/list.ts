import * as vscode from 'vscode';
import type { Repo, Server, ServerPlace, ServerRef, Servers } from '../api.gen';
import { errorMessage, plain, type Host } from '../host';

/** The servers of one of the window's projects, as the daemon last described them. */
export class ServerList {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  current: Servers = { servers: [], ofPanes: [], diagnostics: [], restarts: [], others: [], userFile: '' };
  private projects: Repo[] = [];
  private chosen: string | undefined;
  private loading = false;
  private wanted = false;

  constructor(private readonly host: Host) {
    const reload = () => void this.load();
    host.own(
      host.daemon.onConnect(reload),
      host.daemon.onEvent('mullion/servers/changed', reload),
      vscode.workspace.onDidChangeWorkspaceFolders(reload),
    );
  }

  /** The project that is shown, when the window has several. */
  get project(): Repo | undefined {
    if (this.projects.length < 2) return undefined;
    return this.projects.find(({ path }) => path === this.chosen) ?? this.projects[0];
  }

  get place(): ServerPlace {
    return { repo: this.project?.path };
  }

  get all(): Server[] {
    return [...this.current.servers, ...this.current.ofPanes];
  }

  /** Where a listed server was seen from. */
  placeOf(server: Server): ServerPlace {
    return server.pane ? { pane: server.pane } : this.place;
  }

  refOf(server: Server): ServerRef {
    return { ...this.placeOf(server), name: server.name, scope: server.scope };
  }

  async pickProject(): Promise<void> {
    const items = this.projects.map(({ name, path }) => ({ label: plain(name), description: plain(path), path }));
    const picked = await vscode.window.showQuickPick(items, { placeHolder: 'Show the servers of which project?' });
    this.chosen = picked?.path ?? this.chosen;
    await this.load();
  }

  /** Changes that arrive during one request cost one more. */
  async load(): Promise<void> {
    this.wanted = true;
    if (this.loading) return;
    this.loading = true;
    try {
      while (this.takeWish()) {
        this.projects = await this.host.daemon.request('mullion/repo/list', {});
        this.current = await this.host.daemon.request('mullion/server/list', this.place);
        this.changed.fire();
      }
    } catch (error) {
      this.host.log.error(`The servers could not be listed: ${errorMessage(error)}`);
    } finally {
      this.loading = false;
    }
  }

  private takeWish(): boolean {
    const { wanted } = this;
    this.wanted = false;
    return wanted;
  }
}
