import { expect } from '@playwright/test';
import { once } from 'node:events';
import readline from 'node:readline';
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

  /** Puts the pinned CLIs on the sandbox's PATH, set up to use this model. Call it from `prepare`. */
  async start(sandbox: Sandbox): Promise<void> {
    const program = await goBuild('mullion/panes/agent/agenttest/mockmodel');
    const model = sandbox.start(program, '-home', sandbox.home, '-allow-mullion', sandbox.folder);
    model.stderr.pipe(process.stderr);
    const [line] = (await once(readline.createInterface(model.stdout), 'line')) as [string];
    const { url, env } = JSON.parse(line) as { url: string; env: { PATH: string } };
    this.url = url;
    Object.assign(sandbox.env, env, { PATH: sandbox.env.PATH });
    sandbox.addToPath(env.PATH);
  }

  /** What the model has been asked, in turns whose prompt holds `text`. */
  async requests(text: string): Promise<ModelRequest[]> {
    const all = (await (await fetch(`${this.url}/test/requests`)).json()) as ModelRequest[];
    return all.filter(({ prompt }) => prompt.includes(text));
  }

  /** The last request of the turn whose prompt holds `text`, once that turn has ended. */
  async answered(text: string): Promise<ModelRequest> {
    const last = async () => (await this.requests(text)).findLast(({ answered }) => answered);
    await expect.poll(last, { message: `the end of the turn "${text}"` }).toBeDefined();
    return (await last()) as ModelRequest;
  }

  async release(hold: string): Promise<void> {
    await fetch(`${this.url}/test/release/${hold}`, { method: 'POST' });
  }
}
