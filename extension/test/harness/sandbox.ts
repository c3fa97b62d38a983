import { execFile, spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import readline from 'node:readline';
import { promisify } from 'node:util';
import type { Pane } from '../../src/api.gen';
import { installedBinary, repo } from './install';

const execute = promisify(execFile);

export interface ToolResult {
  text: string;
  isError: boolean;
  content: { type: string; text?: string; data?: string }[];
}

/** The path of a pinned tool, such as "npm/node_modules/.bin/claude". */
export function tool(name: string): string {
  return fs.realpathSync(process.env.MULLION_TOOLS ?? '') + path.sep + name;
}

/** Builds one of the repo's Go programs and returns its path. */
export async function goBuild(pkg: string): Promise<string> {
  const program = path.join(os.tmpdir(), 'bin', path.basename(pkg));
  if (!fs.existsSync(program)) await execute('go', ['build', '-o', program, pkg], { cwd: repo });
  return program;
}

/** One user's machine: a home, a Mullion home and a project that is a git repo. */
export class Sandbox {
  // Not in TMPDIR, because Codex distrusts a home there.
  readonly home = fs.mkdtempSync(path.join(os.homedir(), 'u'));
  readonly mullionHome = path.join(this.home, '.mullion');
  readonly folder = path.join(this.home, 'shop');
  /** On PATH. */
  readonly bin = path.join(this.home, 'bin');
  /** The environment of VS Code and of the CLI. */
  readonly env: NodeJS.ProcessEnv = {
    ...process.env,
    FORCE_COLOR: undefined, // Playwright sets it, and it would limit the agents to 16 colours.
    HOME: this.home,
    MULLION_HOME: this.mullionHome,
  };
  private readonly children: ChildProcessWithoutNullStreams[] = [];

  async create(files: Record<string, string>): Promise<void> {
    for (const dir of [this.folder, this.bin]) fs.mkdirSync(dir);
    fs.mkdirSync(this.mullionHome, { mode: 0o700 });
    this.write('../.gitconfig', '[user]\nname = Test\nemail = test@example.com\n');
    this.addToPath(this.bin);
    this.write('../.bashrc', "PS1='\\W \\$ '\n");
    for (const [name, text] of Object.entries(files)) this.write(name, text);
    await this.run('git', 'init', '--initial-branch=main');
    await this.run('git', 'add', '.');
    await this.run('git', 'commit', '--allow-empty', '--message=Start');
  }

  /** Puts folders first on PATH, also in the login shell, which VS Code asks for its environment. */
  addToPath(folders: string): void {
    this.env.PATH = [folders, this.env.PATH].join(path.delimiter);
    this.write('../.profile', `export PATH='${this.env.PATH}'\n`);
  }

  /** Writes a file, named from the project's folder, and returns its path. */
  write(name: string, text: string): string {
    const file = path.resolve(this.folder, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text);
    return file;
  }

  /** Puts a shell script on PATH. */
  script(name: string, body: string): void {
    fs.chmodSync(this.write(path.join(this.bin, name), `#!/bin/sh\n${body}\n`), 0o755);
  }

  /** Runs a program in the project and returns its output. A failure throws. */
  async run(program: string, ...args: string[]): Promise<string> {
    return (await execute(program, args, { cwd: this.folder, env: this.env })).stdout;
  }

  /** Starts a program that runs until the sandbox closes. */
  start(program: string, ...args: string[]): ChildProcessWithoutNullStreams {
    const child = spawn(program, args, { cwd: this.folder, env: this.env, detached: true });
    this.children.push(child);
    return child;
  }

  cli(...args: string[]): Promise<string> {
    return this.run(installedBinary(), ...args);
  }

  /** Runs `mullion GROUP COMMAND --json ARGS…`. */
  async json<T>(group: string, command: string, ...args: string[]): Promise<T> {
    return JSON.parse(await this.cli(group, command, '--json', ...args)) as T;
  }

  panes(): Promise<Pane[]> {
    return this.json('pane', 'list');
  }

  async pane(name: string): Promise<Pane | undefined> {
    return (await this.panes()).find((pane) => pane.name === name);
  }

  /** Calls a tool as the given pane's agent would. */
  async callTool(pane: string | number, name: string, args: object = {}): Promise<ToolResult> {
    const bridge = this.start(installedBinary(), 'mcp', '--pane', String(pane));
    const send = (message: object) => bridge.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
    let complaints = '';
    bridge.stderr.on('data', (data: Buffer) => (complaints += data.toString()));
    const hello = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'test', version: '1' } };
    send({ id: 'hello', method: 'initialize', params: hello });
    for await (const line of readline.createInterface(bridge.stdout)) {
      const reply = JSON.parse(line) as { id?: string; result?: Partial<ToolResult>; error?: { message: string } };
      if (reply.error) throw new Error(`${name}: ${reply.error.message}`);
      if (reply.id === 'hello') {
        send({ method: 'notifications/initialized' });
        send({ id: 'call', method: 'tools/call', params: { name, arguments: args } });
      } else if (reply.id === 'call') {
        bridge.stdin.end();
        const { content = [], isError = false } = reply.result ?? {};
        return { content, isError, text: content.map((part) => part.text ?? '').join('\n') };
      }
    }
    throw new Error(`mullion mcp ended before it answered ${name}: ${complaints}`);
  }

  async close(): Promise<void> {
    for (const child of this.children.reverse()) {
      if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) continue;
      const exited = once(child, 'exit');
      process.kill(-child.pid, 'SIGKILL');
      await exited;
    }
    // It fails when the daemon has ended by itself, with its last client.
    await this.cli('daemon', 'stop').catch(() => undefined);
  }
}
