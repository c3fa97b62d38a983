// Real Claude Code and Codex, on a scripted model, use each family of tools in one sitting.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { expect, MockModel, step, tool, windowTest, type Sandbox, type Workbench } from './harness';

const model = new MockModel();

const test = windowTest({
  files: {
    'auth.js': 'export const timeout = 30;\n',
    'index.html': '<h1 id="total"></h1><script>total.textContent = `Total: ${cart.sum}`</script>\n',
  },
  async prepare(mullion) {
    await model.start(mullion);
    // npx looks in the folders above the project, and so finds the pinned server without a network.
    fs.symlinkSync(tool('npm/node_modules'), path.join(mullion.home, 'node_modules'));
  },
});

/** Gives an agent a script as the user, and returns its tools' results when the turn ends. */
async function ask(mullion: Sandbox, pane: string, label: string, ...steps: string[]): Promise<string[]> {
  await mullion.cli('pane', 'send', pane, [label, ...steps].join(' '), '--queue');
  return (await model.answered(label)).results;
}

/** Accepts a pane's permission dialog, as the user would. */
async function allow(code: Workbench, mullion: Sandbox, pane: string): Promise<void> {
  await mullion.cli('pane', 'wait', pane, '--state', 'blocked', '--timeout', '60s');
  await expect(code.terminal(pane)).toContainText(/1\.\sYes/);
  await code.group(pane).locator('.xterm-screen').click();
  // A CLI ignores an answer to a dialog that has only just appeared, so this answers again as a person would.
  await expect(async () => {
    await code.page.keyboard.press('Enter');
    await expect(code.terminal(pane)).not.toContainText(/1\.\sYes/, { timeout: 10_000 });
  }).toPass();
}

test('Claude Code hands a branch to Codex, waits for its answer and sees its changes', async ({ code, mullion }) => {
  await mullion.cli('pane', 'open', '--agent', 'claude', '--name', 'Rex');
  const task = `Lengthen the timeout. ${step.shell('sed -i s/30/60/ auth.js')} ${step.say('It is 60 now.')}`;
  const turn = ask(
    mullion,
    'Rex',
    'Delegate.',
    step.call('open_pane', { agent: 'codex', name: 'Reviewer', branch: 'fix-auth', task }),
    step.call('wait_for_pane', { pane: 'Reviewer' }),
  );
  await expect(code.tab('Reviewer')).toBeVisible();
  await allow(code, mullion, 'Reviewer');
  await turn;

  const [answer, overview] = await ask(
    mullion,
    'Rex',
    'Look at it.',
    step.call('wait_for_pane', { pane: 'Reviewer' }),
    step.call('git_overview'),
  );
  expect(answer).toContain('It is 60 now.');
  expect(overview).toMatch(/- fix-auth in .*\n {2}panes: Reviewer \(pane 2\)\n[^]*uncommitted: modified auth\.js/);
  expect(await mullion.run('git', 'status', '--porcelain')).toBe('');
});

test("it reads a page's error, fixes it and reads what rendered", async ({ code, mullion }) => {
  const server = http.createServer((_, response) => {
    response.setHeader('content-type', 'text/html').end(fs.readFileSync(path.join(mullion.folder, 'index.html')));
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const open = step.call('open_in_browser', { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/` });

  const [, messages] = await ask(mullion, 'Rex', 'Check the page.', open, step.call('read_browser_console'));
  expect(messages).toContain('cart is not defined');

  const fix = step.shell('sed -i s/cart.sum/6*7/ index.html');
  const turn = ask(mullion, 'Rex', 'Fix the page.', fix, open, step.call('read_browser_page'));
  await allow(code, mullion, 'Rex');
  expect((await turn).at(-1)).toContain('Total: 42');
  await code.screenshot('teamwork');
  await code.closeTab('Browser');
});

test('it remembers a fact that Codex recalls in its worktree', async ({ mullion }) => {
  await ask(mullion, 'Rex', 'Note it.', step.call('remember', { text: 'Sessions expire after 60 minutes.' }));
  const [recalled] = await ask(mullion, 'Reviewer', 'Find out.', step.call('recall', { query: 'session expiry' }));
  expect(recalled).toMatch(/by Rex \(Claude Code\)[^]*Sessions expire after 60 minutes\./);
});

test('it installs the filesystem server through learn-mcp, and uses it', async ({ code, mullion }) => {
  const turn = ask(
    mullion,
    'Rex',
    'learn-mcp filesystem',
    step.call('read_skill', { name: 'learn-mcp' }),
    step.call('add_mcp_server', { name: 'filesystem' }),
  );
  const form = code.webview();
  await expect(form.locator('.request')).toContainText('npx -y @modelcontextprotocol/server-filesystem');
  expect(await mullion.json('server', 'list')).toEqual([]);
  await code.screenshot('teamwork-install');
  await form.getByRole('button', { name: 'Connect and Add' }).click();
  await form.getByRole('button', { name: 'Switch On for Rex' }).click();
  const [skill, installed] = await turn;
  expect(skill).toContain('Try the catalog');
  expect(installed).toMatch(/installed filesystem: connected · \d+ tools\. It is on for you/);

  const read = step.call('filesystem_read_text_file', { path: path.join(mullion.folder, 'auth.js') });
  expect((await ask(mullion, 'Rex', 'Use it.', read))[0]).toContain('timeout = 30');
});
