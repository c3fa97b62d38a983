import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

const inJson = (words: string) => JSON.stringify(words).slice(1, -1);

/** Adds a script to a prompt on its way to the mock model, so that the agent's screen shows only the user's words. */
export class Prompter {
  private readonly scripts = new Map<string, string>();

  add(prompt: string, script: string): void {
    this.scripts.set(inJson(prompt), inJson(script));
  }

  /** Returns the address that stands in for the model's. */
  async serve(model: string): Promise<string> {
    const server = http.createServer((request, response) => {
      this.relay(model, request, response).catch(() => response.destroy());
    });
    await once(server.listen(0, '127.0.0.1').unref(), 'listening');
    return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  }

  private async relay(model: string, request: http.IncomingMessage, response: http.ServerResponse): Promise<void> {
    let body = await text(request);
    for (const [prompt, script] of this.scripts) body = body.replaceAll(prompt, () => `${prompt} ${script}`);
    const onward = http.request(model + (request.url ?? ''), { method: request.method }).end(body);
    response.on('close', () => onward.destroy());
    const [reply] = (await once(onward, 'response')) as [http.IncomingMessage];
    reply.on('error', () => response.destroy()).pipe(response.writeHead(reply.statusCode ?? 502, reply.headers));
  }
}
