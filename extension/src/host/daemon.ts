import { execFile } from 'node:child_process';
import { once } from 'node:events';
import net from 'node:net';
import * as vscode from 'vscode';
import { createMessageConnection, type MessageConnection } from 'vscode-jsonrpc/node';
import type { Asks, Daemon, Events, Notifications, Requests } from '../api.gen';
import { errorMessage } from './text';
import { until } from './until';
import { lspFolder, windowOptions } from './window';

const firstRetryMs = 250;
const slowestRetryMs = 30_000;

type AskHandler<M extends keyof Asks> = (
  params: Asks[M]['params'],
  token: vscode.CancellationToken,
) => Asks[M]['result'] | Promise<Asks[M]['result']>;

/** This window's link to the daemon. It starts the daemon, and reconnects whenever the link drops. */
export class DaemonLink implements vscode.Disposable {
  /** The daemon that this window is connected to, if any. */
  info: Daemon | undefined;
  /** Why the last attempt to connect failed, until one succeeds. */
  failure: string | undefined;

  private readonly connected = new vscode.EventEmitter<Daemon>();
  private readonly disconnected = new vscode.EventEmitter<void>();
  /** Fires on every connection, the first included. The daemon knows nothing of this window before it. */
  readonly onConnect = this.connected.event;
  /** Fires when the link drops, and when an attempt to connect fails. */
  readonly onDisconnect = this.disconnected.event;

  private readonly events = new Map<string, vscode.EventEmitter<unknown>>();
  private readonly asks = new Map<string, (params: unknown, token: vscode.CancellationToken) => unknown>();
  private connection: MessageConnection | undefined;
  private attempt: Promise<MessageConnection> | undefined;
  private retry: NodeJS.Timeout | undefined;
  private retryMs = firstRetryMs;
  private disposed = false;

  constructor(
    private readonly bundledBinary: string,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  /** Connects first if need be. A refusal is thrown as an Error whose message is meant for the user. */
  async request<M extends keyof Requests>(
    method: M,
    params: Requests[M]['params'],
    token?: vscode.CancellationToken,
  ): Promise<Requests[M]['result']> {
    const connection = this.connection ?? (await this.connect());
    return token ? connection.sendRequest(method, params, token) : connection.sendRequest(method, params);
  }

  /** Sent in order with requests and replies. Dropped while there is no link: resend state in `onConnect`. */
  notify<M extends keyof Notifications>(method: M, params: Notifications[M]['params']): void {
    this.connection?.sendNotification(method, params).catch((error: unknown) => {
      this.log.debug(`${method} was not sent: ${errorMessage(error)}`);
    });
  }

  onEvent<M extends keyof Events>(method: M, listener: (params: Events[M]['params']) => unknown): vscode.Disposable {
    const emitter = this.events.get(method) ?? new vscode.EventEmitter();
    this.events.set(method, emitter);
    return emitter.event((params) => listener(params as Events[M]['params']));
  }

  /** What the handler throws reaches the daemon as the error. */
  onAsk<M extends keyof Asks>(method: M, handler: AskHandler<M>): void {
    this.asks.set(method, (params, token) => handler(params as Asks[M]['params'], token));
  }

  /** Connects in the background, and keeps trying. */
  start(): void {
    this.connect().catch((error: unknown) => this.log.error(errorMessage(error)));
  }

  /** Ends the daemon, with every agent, and connects to a new one. */
  async restart(): Promise<void> {
    const old = this.connection;
    await this.run('daemon', 'stop');
    await until(() => this.connection !== old, [this.onDisconnect]);
    await this.connect();
  }

  dispose(): void {
    this.disposed = true;
    clearTimeout(this.retry);
    this.connection?.end();
  }

  /** Runs the extension's own binary, which works with a daemon of any version, or with none. */
  private run(...args: string[]): Promise<string> {
    return new Promise((resolve, reject) => {
      execFile(this.bundledBinary, args, { env: windowOptions().env }, (error, stdout, stderr) => {
        if (error) reject(new Error(stderr.trim() || error.message));
        else resolve(stdout);
      });
    });
  }

  private connect(): Promise<MessageConnection> {
    clearTimeout(this.retry);
    this.attempt ??= this.open().catch((error: unknown) => {
      this.failure = errorMessage(error);
      this.dropped();
      throw new Error(`Mullion cannot reach its daemon: ${this.failure}`);
    });
    return this.attempt;
  }

  private async open(): Promise<MessageConnection> {
    const info = JSON.parse(await this.run('daemon', 'start', '--json')) as Daemon;
    const socket = net.connect(info.socket);
    await once(socket, 'connect');
    const connection = createMessageConnection(socket, socket);
    connection.onNotification((method, params) => this.events.get(method)?.fire(params));
    for (const [method, handler] of this.asks) connection.onRequest(method, handler);
    connection.onClose(() => {
      connection.dispose(); // Fails the requests in flight.
      if (this.connection === connection) this.dropped();
    });
    connection.listen();
    try {
      await connection.sendRequest('initialize', {
        processId: process.pid,
        capabilities: {},
        workspaceFolders: vscode.workspace.workspaceFolders?.map(lspFolder) ?? [],
        initializationOptions: windowOptions(),
      });
      await connection.sendNotification('initialized', {});
    } catch (error) {
      socket.destroy();
      throw error;
    }
    this.log.info(`Connected to daemon ${info.version}, pid ${info.pid}. Its log is ${info.log}`);
    this.connection = connection;
    this.info = info;
    this.failure = undefined;
    this.retryMs = firstRetryMs;
    this.connected.fire(info);
    return connection;
  }

  private dropped(): void {
    this.connection = this.attempt = this.info = undefined;
    if (this.disposed) return;
    this.log.warn(`No link to the daemon. Trying again in ${this.retryMs} ms.`);
    this.retry = setTimeout(() => this.start(), this.retryMs);
    this.retryMs = Math.min(2 * this.retryMs, slowestRetryMs);
    this.disconnected.fire();
  }
}
