// An agent made of the official TypeScript SDK's client. It reads a plan on standard input, starts the
// plan's stdio server, calls the client's methods in order, and prints one JSON line for each answer.
import { createRequire } from 'node:module';
import { basename } from 'node:path';
import { json } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';

const require = createRequire(`${process.env.MULLION_TOOLS}/npm/`);
const { Client } = require('@modelcontextprotocol/sdk/client/index.js');
const { StdioClientTransport } = require('@modelcontextprotocol/sdk/client/stdio.js');
const types = require('@modelcontextprotocol/sdk/types.js');

const { argv, env, roots, elicitation, steps } = await json(process.stdin);
const print = (value) => console.log(JSON.stringify(value));

const capabilities = { sampling: {}, elicitation: { form: {}, url: {} }, ...(roots && { roots: { listChanged: true } }) };
const client = new Client({ name: 'sdk-agent', version: '1' }, { capabilities });
const answer = (schema, result) =>
  client.setRequestHandler(schema, (request) => {
    print({ asked: request });
    return result;
  });
answer(types.CreateMessageRequestSchema, { model: 'mock', role: 'assistant', content: { type: 'text', text: 'sampled' } });
answer(types.ElicitRequestSchema, elicitation);
if (roots) {
  const cwd = process.cwd();
  client.setRequestHandler(types.ListRootsRequestSchema, () => ({ roots: [{ uri: pathToFileURL(cwd).href, name: basename(cwd) }] }));
}
// Not onprogress: that drops a notification which arrives together with the result.
client.setNotificationHandler(types.ProgressNotificationSchema, ({ params }) => print({ progress: params }));

await client.connect(new StdioClientTransport({ command: argv[0], args: argv.slice(1), env: { ...process.env, ...env }, stderr: 'ignore' }));
for (const [method, params] of steps) {
  try {
    print({ [method]: await client[method](params) });
  } catch ({ code, message, data }) {
    print({ [method]: { code, message, data }, threw: true });
  }
}
await client.close();
