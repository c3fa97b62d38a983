// Installs dist/mullion.vsix into the VS Code on PATH and opens it. With none, it fetches code-server and serves that.
// Usage: start.mjs [FOLDER]
import { execFileSync, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';

const repo = path.resolve(import.meta.dirname, '../..');
const install = ['--install-extension', path.join(repo, 'dist/mullion.vsix'), '--force'];
const folder = path.resolve(process.argv[2] ?? repo);
const cache = process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), '.cache');
const tools = process.env.MULLION_TOOLS ?? path.join(cache, 'mullion-tools');

// What npm puts in the environment of its scripts would reach every agent and MCP server.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('npm_')));

/** @type {(program: string, args: string[], extraEnv?: Record<string, string>) => void} */
function run(program, args, extraEnv) {
  execFileSync(program, args, { stdio: 'inherit', env: { ...env, ...extraEnv } });
}

/** @type {(program: string) => boolean} */
function onPath(program) {
  return spawnSync('sh', ['-c', 'command -v "$0"', program]).status === 0;
}

/** Port 8080 where it is free, because the browser keeps a window's layout by its address. */
async function freePort(wanted = 8080) {
  const probe = net.createServer().listen(wanted, '127.0.0.1');
  try {
    await once(probe, 'listening');
    return /** @type {net.AddressInfo} */ (probe.address()).port;
  } catch (error) {
    if (wanted === 0) throw error;
    return await freePort(0);
  } finally {
    probe.close();
  }
}

async function serveCodeServer() {
  if (!onPath('code-server')) {
    run(path.join(repo, '.ci/fetch-tools'), ['conda'], { MULLION_TOOLS: tools });
    env.PATH = [path.join(tools, 'conda/bin'), env.PATH].join(path.delimiter);
  }
  // A profile of its own, so that the settings of a code-server already in use cannot open it to the network.
  const profile = path.join(tools, 'code-server-profile');
  const config = path.join(profile, 'config.yaml');
  const address = `127.0.0.1:${await freePort()}`;
  const password = randomBytes(12).toString('hex');
  fs.mkdirSync(profile, { recursive: true, mode: 0o700 });
  fs.writeFileSync(config, `bind-addr: ${address}\nauth: password\npassword: "${password}"\n`, { mode: 0o600 });
  delete env.PASSWORD;
  delete env.HASHED_PASSWORD;

  const flags = ['--config', config, '--user-data-dir', profile, '--extensions-dir', path.join(profile, 'extensions')];
  run('code-server', [...flags, ...install]);
  console.log(`\nOpen http://${address}/?folder=${encodeURIComponent(folder)}\nPassword: ${password}\n`);
  run('code-server', [...flags, '--bind-addr', address, '--disable-telemetry', '--disable-update-check', '--log=warn']);
}

const editor = ['code', 'code-insiders', 'cursor', 'codium'].find(onPath);
if (editor) {
  run(editor, install);
  run(editor, [folder]);
} else {
  await serveCodeServer();
}
