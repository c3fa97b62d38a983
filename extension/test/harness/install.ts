import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

export const repo = path.resolve(__dirname, '../../..');

/** How long a test waits for anything: long enough for a loaded machine. Shorten it while writing a test. */
export const patienceMs = 1000 * Number(process.env.MULLION_TEST_PATIENCE ?? 60);

/** Where the packaged extension is installed, once for the whole run. */
export const extensionsDir = path.join(os.tmpdir(), 'extensions');

/** The binary inside the installed extension. */
export function installedBinary(): string {
  const installed = fs.readdirSync(extensionsDir).find((name) => name.startsWith('mullion.mullion-'));
  if (!installed) throw new Error(`the VSIX left nothing in ${extensionsDir}`);
  return path.join(extensionsDir, installed, 'bin/mullion');
}

export default function install(): void {
  if (!process.env.MULLION_ISOLATED) throw new Error('these tests start real agents: run them with `npm test`');
  const vsix = process.env.MULLION_TEST_VSIX ?? path.join(repo, 'dist/mullion.vsix');
  execFileSync('code-server', ['--extensions-dir', extensionsDir, '--install-extension', vsix]);
}
