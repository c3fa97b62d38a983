// From the first run to several windows and a daemon that goes away. No agent CLI is installed here.
import fs from 'node:fs';
import path from 'node:path';
import type { Daemon } from '../src/api.gen';
import { expect, windowTest, Workbench } from './harness';

const test = windowTest({
  untrusted: true,
  files: { 'notes.txt': 'first line\n' },
  settings: { 'security.workspace.trust.startupPrompt': 'never', 'workbench.startupEditor': 'welcomePage' },
  prepare(mullion) {
    // It "installs" a program that does nothing but wait.
    mullion.script('npm', `cp "$(dirname "$0")/wait" "$(dirname "$0")/gemini" && echo "installed $3"`);
    mullion.script('wait', 'exec cat');
  },
});

test('nothing starts until the folder is trusted', async ({ code, mullion }) => {
  await code.page.locator('.activitybar').getByRole('tab', { name: 'Mullion' }).click();
  const manage = code.page.getByRole('button', { name: 'Manage Workspace Trust' }).first();
  await expect(manage).toBeVisible();
  await code.screenshot('untrusted');
  await expect(mullion.cli('daemon', 'status')).rejects.toThrow('not running');
  await manage.click();
  await code.page
    .getByRole('button', { name: /^Trust\b/ })
    .first()
    .click();
  await code.ready();
  await code.command('View: Close All Editors');
  await expect(code.view('Panes')).toContainText('A pane is a coding agent');
  await code.screenshots('empty');
});

test('every button of the tour runs a command that exists', async ({ code }) => {
  await code.view('Panes').getByText('Take the tour').click();
  await expect(code.page.getByRole('heading', { name: 'Get Started with Mullion', level: 2 })).toBeVisible();
  await expect(code.webview().getByText('a tab beside your code')).toBeVisible();
  await code.screenshots('tour');
  for (const [step, button, shown] of [
    ['Let agents hand off work', 'Show Messages', code.view('Messages').getByText('each with its outcome')],
    ['Give them MCP servers', 'MCP Servers', code.page.locator('.pane:focus-within', { hasText: 'MCP Servers' })],
    ['Show it your code', 'Send Selection to Pane', code.notification('No panes are open')],
    ['Go where you are needed', 'Go to Next Pane', code.page.locator('.statusbar').getByText('No pane needs you')],
  ] as const) {
    const row = code.page.locator('.getting-started-step', { hasText: step });
    await row.getByText(step).click();
    await row.locator('.monaco-button', { hasText: button }).click();
    await expect(shown).toBeVisible();
  }
  await code.command('View: Close All Editors');
  await code.clearNotifications();
});

test('the doctor says what is missing and how to get it', async ({ code }) => {
  await code.command('Mullion: Doctor');
  await expect(code.quickPickRows.filter({ hasText: 'Codex' }).first()).toContainText('@openai/codex');
  await code.screenshots('doctor');
  await code.quickInput.press('Enter');
  await expect(code.page.locator('.part.panel')).toContainText('Codex');
  await code.command('View: Toggle Panel Visibility');
});

test('with no agent, New Pane offers to install one', async ({ code }) => {
  await code.command('Mullion: New Pane');
  await code.pick('Install Gemini CLI');
  await expect(code.dialog).toContainText('npm install -g @google/gemini-cli');
  await code.dialog.getByRole('button', { name: 'Install' }).click();
  await expect(code.page.locator('.part.panel')).toContainText('installed @google/gemini-cli');
  await code.command('Terminal: Kill All Terminals');
  await code.command('Mullion: New Pane');
  await code.pick('Gemini CLI');
  await expect(code.row('Panes', 'Gemini CLI')).toBeVisible();
});

test('a CLI that needs a one-time entry says so, shows it, and adds it only when asked', async ({ code, mullion }) => {
  const file = path.join(mullion.home, '.gemini/extensions/mullion/gemini-extension.json');
  await expect(code.row('Panes', 'Needs a one-time MCP set-up')).toBeVisible();
  await code.notification('needs a one-time entry').getByRole('button', { name: 'MCP Setup…' }).click();
  await expect(code.group('MCP Setup')).toContainText('mcpServers');
  await code.screenshots('setup');
  await code.notification('Add this').getByRole('button', { name: 'Copy gemini-extension.json' }).click();
  await expect.poll(() => code.page.evaluate(() => navigator.clipboard.readText())).toContain('mcpServers');
  expect(fs.existsSync(file)).toBe(false);

  await code.paneMenu('Rex', 'MCP Setup…');
  await code.notification('Add this').getByRole('button', { name: 'Add It for Me' }).click();
  await code.notification('is set up').getByRole('button', { name: 'Restart' }).click();
  await expect(code.row('Panes', 'Needs a one-time MCP set-up')).toBeHidden();
  await expect(code.group('MCP Setup')).toContainText('Already in');
  expect(fs.readFileSync(file, 'utf8')).toContain('mcpServers');
  await code.closeTab('MCP Setup');
});

test("Ctrl+G reaches an agent, where VS Code would list the terminal's folders", async ({ code }) => {
  await code.enter('Rex');
  await code.page.keyboard.press('Control+G');
  await expect(code.terminal('Rex')).toContainText('^G');
});

test('a new worktree is prepared by the command that the user chose', async ({ code }) => {
  await code.command('Mullion: Set Up New Worktrees With…');
  await code.answer('each new worktree', 'echo prepared-$((6 * 7))');
  await code.command('Mullion: New Pane with Options…');
  await code.pick('Terminal');
  await code.pick('Branch');
  await code.answer('worktree', 'feature/pay');
  await code.pick('Count');
  await code.answer('How many', '2');
  await code.pick('Open 2 Panes');
  await expect(code.row('Panes', 'feature/pay')).toHaveCount(2);
  await expect(code.page.locator('.xterm-rows', { hasText: 'prepared-42' })).toHaveCount(1);
});

test('a second window has panes of its own on the same daemon', async ({ code, mullion }) => {
  const folder = path.dirname(mullion.write('../blog/post.txt', 'draft\n'));
  const address = new URL(code.page.url());
  address.searchParams.set('folder', folder);
  const other = new Workbench(await code.page.context().newPage());
  await other.page.goto(address.href);
  await other.page.locator('.statusbar').getByText('Restricted Mode').click();
  await other.page
    .getByRole('button', { name: /^Trust\b/ })
    .first()
    .click();
  await other.ready();
  await other.command('Mullion: New Pane');
  await other.pick('Terminal');
  await expect(other.page.locator('.xterm-rows')).toContainText('blog');
  await expect(other.statusItem('panes')).toHaveText(/1 pane\b/);
  await expect(code.statusItem('panes')).toHaveText(/3 panes/);
  await other.page.close();
});

test('when the daemon is killed, the window reconnects and resumes its panes in one step', async ({
  code,
  mullion,
}) => {
  const { pid } = await mullion.json<Daemon>('daemon', 'status');
  process.kill(pid, 'SIGKILL');
  await expect(code.row('Panes', 'exited')).toHaveCount(3);
  await expect(code.tabs).toHaveCount(0);
  await code.notification('3 panes ended').getByRole('button', { name: 'Resume' }).click();
  await expect(code.row('Panes', 'running')).toHaveCount(2);
  await expect(code.tabs).toHaveCount(3);
  await expect(code.notifications).toHaveCount(0);
});

test('while the daemon cannot start, the window says why and keeps trying', async ({ code, mullion }) => {
  const { pid, socket } = await mullion.json<Daemon>('daemon', 'status');
  const run = path.dirname(socket);
  fs.renameSync(run, `${run}.away`);
  fs.writeFileSync(run, 'in the way');
  process.kill(pid, 'SIGKILL');
  await expect(code.statusItem('link')).toBeVisible();
  await expect(code.tabs).toHaveCount(0);
  await code.command('Mullion: Doctor');
  await expect(code.notification('cannot reach its daemon')).toContainText(run);
  fs.rmSync(run);
  await code.ready();
});
