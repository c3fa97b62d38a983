// Drives the packaged extension in real VS Code: code-server, shown in headless Chromium.
import { test as base } from '@playwright/test';
import fs from 'node:fs';
import path from 'node:path';
import readline from 'node:readline';
import { extensionsDir, patienceMs } from './install';
import { Sandbox } from './sandbox';
import { Workbench } from './workbench';

export { expect } from '@playwright/test';
export { fakeAgent, MockModel, step } from './agents';
export { goBuild, tool, type Sandbox } from './sandbox';
export { Workbench } from './workbench';

export interface Setup {
  /** The project's files, committed on main. */
  files?: Record<string, string>;
  settings?: Record<string, unknown>;
  /** Runs before VS Code starts, so it can still add to `mullion.env`. */
  prepare?: (mullion: Sandbox) => Promise<void> | void;
  /** Opens the project in Restricted Mode, and so does not wait for the extension. */
  untrusted?: boolean;
}

const quietSettings = {
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
  'workbench.reduceMotion': 'on',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.quickOpen.closeOnFocusLost': false, // The last command's view may take focus from the next palette.
  'window.autoDetectColorScheme': true,
  'chat.disableAIFeatures': true,
  'telemetry.telemetryLevel': 'off',
  'extensions.autoCheckUpdates': false,
  'extensions.ignoreRecommendations': true,
  'editor.minimap.enabled': false,
  'files.autoSave': 'off', // On by default in a browser, which hides unsaved buffers.
  'terminal.integrated.gpuAcceleration': 'off', // The DOM renderer's text can be read.
  'remote.autoForwardPorts': false,
};

/**
 * Returns a `test` whose tests run in order in one window, because a window takes seconds to open. They get that
 * window as `code` and the machine under it as `mullion`.
 */
export function windowTest(setup: Setup = {}) {
  const test = base.extend<{ evidence: undefined }, { mullion: Sandbox; code: Workbench }>({
    mullion: [
      // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
      async ({}, use) => {
        const sandbox = new Sandbox();
        try {
          await sandbox.create(setup.files ?? {});
          await setup.prepare?.(sandbox);
          await use(sandbox);
        } finally {
          await sandbox.close();
        }
      },
      { scope: 'worker' },
    ],
    code: [
      async ({ browser, mullion }, use) => {
        const origin = await serve(mullion, setup);
        const context = await browser.newContext({
          viewport: { width: 1600, height: 900 },
          colorScheme: 'dark',
          permissions: ['clipboard-read', 'clipboard-write'],
        });
        context.setDefaultTimeout(patienceMs);
        const code = new Workbench(await context.newPage());
        await code.page.goto(`${origin}?folder=${encodeURIComponent(mullion.folder)}`);
        if (!setup.untrusted) await code.ready();
        await use(code);
        await context.close();
      },
      { scope: 'worker' },
    ],
    evidence: [
      async ({ code, mullion }, use, info) => {
        await use(undefined);
        if (info.status === info.expectedStatus) return;
        await code.page.screenshot({ path: info.outputPath('failure.png') });
        for (const file of fs.globSync('.{mullion,vscode}/**/{daemon,Mullion,remoteexthost}.log', {
          cwd: mullion.home,
        })) {
          // Each reload starts new logs of the same names.
          fs.appendFileSync(info.outputPath(path.basename(file)), fs.readFileSync(path.join(mullion.home, file)));
        }
        for (const { name } of await mullion.panes()) {
          const state = (await mullion.cli('pane', 'explain', name)) + (await mullion.cli('pane', 'read', name));
          fs.writeFileSync(info.outputPath(`${name}.log`), state);
        }
      },
      { auto: true },
    ],
  });
  test.describe.configure({ mode: 'serial' });
  return test;
}

/** Starts code-server and returns its address. */
async function serve(sandbox: Sandbox, { settings, untrusted }: Setup): Promise<string> {
  const profile = path.join(sandbox.home, '.vscode');
  sandbox.write(path.join(profile, 'User/settings.json'), JSON.stringify({ ...quietSettings, ...settings }));
  const server = sandbox.start(
    'code-server',
    ...['--user-data-dir', profile, '--extensions-dir', extensionsDir, '--bind-addr', '127.0.0.1:0', '--auth', 'none'],
    ...['--disable-telemetry', '--disable-update-check', '--disable-getting-started-override'],
    ...(untrusted ? [] : ['--disable-workspace-trust']),
  );
  server.stderr.resume();
  for await (const line of readline.createInterface(server.stdout)) {
    const origin = /listening on (http:\S+)/.exec(line)?.[1];
    if (!origin) continue;
    server.stdout.resume();
    return origin;
  }
  throw new Error('code-server ended before it listened');
}
