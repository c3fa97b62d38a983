import { expect } from '@playwright/test';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import readline from 'node:readline';
import { Prompter } from './prompter';
import { goBuild, type Sandbox } from './sandbox';

export interface ModelRequest {
  prompt: string;
  results: string[];
  tools: string;
  holding: string;
  answered: boolean;
}

/** Steps for the mock model, to put in a prompt. */
export const step = {
  call: (tool: string, args: object = {}) => `DO:call ${tool} ${JSON.stringify(args)}`,
  shell: (command: string) => `DO:shell ${JSON.stringify(command)}`,
  hold: (name: string) => `DO:hold ${name}`,
  say: (text: string) => `DO:say ${JSON.stringify(text)}`,
};

/** A scripted model on loopback, for the real agent CLIs. */
export class MockModel {
  private url = '';
  private readonly prompter = new Prompter();

  /** Puts the pinned CLIs on the sandbox's PATH, set up to use this model. Call it from `prepare`. */
  async start(sandbox: Sandbox): Promise<void> {
    const program = await goBuild('mullion/panes/agent/agenttest/mockmodel');
    const model = sandbox.start(program, '-home', sandbox.home, '-allow-mullion', sandbox.folder);
    model.stderr.pipe(process.stderr);
    const [line] = (await once(readline.createInterface(model.stdout), 'line')) as [string];
    const { url, env } = JSON.parse(line) as { url: string; env: { PATH: string } };
    this.url = url;
    const front = await this.prompter.serve(url);
    Object.assign(sandbox.env, env, { PATH: sandbox.env.PATH, ANTHROPIC_BASE_URL: front });
    const codexSettings = path.join(sandbox.home, '.codex/config.toml');
    sandbox.write(codexSettings, fs.readFileSync(codexSettings, 'utf8').replace(url, front));
    sandbox.addToPath(env.PATH);
  }

  /** Makes the model take these steps when Claude Code or Codex is given `prompt`, which it returns. */
  script(prompt: string, ...steps: string[]): string {
    this.prompter.add(prompt, steps.join(' '));
    return prompt;
  }

  /** What the model has been asked, in turns whose prompt holds `text`. */
  async requests(text: string): Promise<ModelRequest[]> {
    const all = (await (await fetch(`${this.url}/test/requests`)).json()) as ModelRequest[];
    return all.filter(({ prompt }) => prompt.includes(text));
  }

  /** The last request of the turn whose prompt holds `text`, once that turn has ended. */
  async answered(text: string): Promise<ModelRequest> {
    const ended = async () => (await this.requests(text)).filter(({ answered }) => answered);
    await expect.poll(ended, { message: `the end of the turn "${text}"` }).not.toHaveLength(0);
    const [request] = (await ended()).slice(-1) as [ModelRequest];
    return request;
  }

  async release(hold: string): Promise<void> {
    await fetch(`${this.url}/test/release/${hold}`, { method: 'POST' });
  }
}

/** The agent of package fakeagent, which starts at once and does as it is told. */
export const fakeAgent = {
  /** Call it from `prepare`. */
  install: async (sandbox: Sandbox): Promise<void> => {
    await sandbox.run(await goBuild('mullion/panes/fakeagent/fake'), '-install', sandbox.mullionHome);
  },

  async open(sandbox: Sandbox, name: string, ...args: string[]): Promise<void> {
    await sandbox.cli('pane', 'open', '--agent', 'fake', '--name', name, '--', ...args);
    await sandbox.cli('pane', 'wait', name);
  },

  async order(sandbox: Sandbox, name: string, order: string): Promise<void> {
    const socket = net.connect(await fakeFile(sandbox, name, 'sock'));
    socket.write(`${order}\n`);
    await once(socket, 'data');
    socket.destroy();
  },

  /** The prompts that have been submitted to it. */
  prompts: (sandbox: Sandbox, name: string): Promise<string[]> => fakeEvents(sandbox, name, 'submitted'),

  /** For each of its starts, the conversation that it resumed, or "". */
  resumed: (sandbox: Sandbox, name: string): Promise<string[]> => fakeEvents(sandbox, name, 'started'),
};

async function fakeEvents(sandbox: Sandbox, name: string, wanted: string): Promise<string[]> {
  const lines = fs
    .readFileSync(await fakeFile(sandbox, name, 'log'), 'utf8')
    .split('\n')
    .slice(0, -1);
  const events = lines.map((line) => JSON.parse(line) as { kind: string; text?: string });
  return events.filter(({ kind }) => kind === wanted).map(({ text = '' }) => text);
}

async function fakeFile(sandbox: Sandbox, name: string, type: string): Promise<string> {
  const pane = await sandbox.pane(name);
  if (!pane) throw new Error(`there is no pane ${name}`);
  return path.join(sandbox.mullionHome, 'fake', `${pane.id}.${type}`);
}
