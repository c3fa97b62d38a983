// A workspace of two repos, and two windows that show it.
import path from 'node:path';
import { listed, reference, serversView } from './fixtures/servers';
import { expect, fakeAgent, windowTest, Workbench, type Sandbox } from './harness';

const test = windowTest({
  files: { 'cart.txt': 'apples\n' },
  async prepare(mullion) {
    await fakeAgent.install(mullion);
    await mullion.run('git', 'init', '--initial-branch=trunk', path.dirname(mullion.write('../api/tax.txt', 'rate\n')));
    mullion.write('../all.code-workspace', JSON.stringify({ folders: [{ path: 'shop' }, { path: 'api' }] }));
  },
});

const context = (mullion: Sandbox) =>
  expect.poll(async () => (await mullion.callTool('Ada', 'get_editor_context')).text);

test('a folder that becomes part of a workspace keeps its panes', async ({ code, mullion }) => {
  await fakeAgent.open(mullion, 'Ada');
  await expect(code.tab('Ada')).toBeVisible();
  const address = new URL(code.page.url());
  address.search = new URLSearchParams({ workspace: path.join(mullion.home, 'all.code-workspace') }).toString();
  await code.page.goto(address.href);
  await code.ready();
  // In a browser, VS Code races a workspace's file against its cache of it, so the first load may have no folders.
  await code.reload();
  await code.command('Mullion: Focus on Panes View');
  await code.clickRow(code.row('Panes', 'Ada'));
  await code.expectKeysIn('Ada');
});

test('a pane opens in the repo that the user picks, and its neighbours see it', async ({ code, mullion }) => {
  await code.command('Mullion: New Pane with Options…');
  await code.pick('Terminal');
  await code.pick('Repository');
  await code.pick('api');
  await code.pick('Nickname');
  await code.answer('call it by', 'Bo');
  await code.pick('Open 1 Pane');
  await expect(code.terminal('Bo')).toContainText(/^api [$#]/);
  await expect(code.row('Panes', 'Bo')).toContainText('running · api · trunk');
  await expect(code.row('Panes', 'Ada')).toContainText('idle · shop · main');
  expect((await mullion.callTool('Ada', 'list_panes')).text).toContain('Bo');
  expect((await mullion.callTool('Ada', 'git_overview')).text).toContain('tax.txt');
});

test('each repo has its own switches', async ({ code, mullion }) => {
  await mullion.cli('server', 'add', 'notes', '--', 'node', reference('memory'));
  await code.command("Mullion: Show Another Project's Servers…");
  await code.pick('api');
  await expect(code.view(serversView).locator('.pane-header .description')).toHaveText('api');
  await code.clickRow(code.row(serversView, 'notes').getByRole('checkbox'));
  await expect.poll(async () => (await listed(mullion, 'notes', '--pane', 'Bo'))?.enabled).toBe(true);
  expect((await listed(mullion, 'notes', '--pane', 'Ada'))?.enabled).toBe(false);
  await code.screenshots('two-repos');
});

test('two windows share the panes, and agents read the one that the user was in last', async ({ code, mullion }) => {
  await code.command('View: Focus First Editor Group');
  await code.openFile('cart.txt');
  await context(mullion).toContain('cart.txt');

  const other = new Workbench(await code.page.context().newPage());
  await other.page.goto(code.page.url());
  await other.ready();
  await expect(other.statusItem('panes')).toHaveText(/2 panes/);
  await other.openFile('tax.txt');
  await other.enter('tax.txt');
  await other.page.keyboard.type('unsaved ');
  await expect.poll(async () => (await mullion.callTool('Ada', 'read_editor_buffer')).text).toContain('unsaved rate');

  await other.command('Mullion: Focus on Panes View');
  await other.clickRow(other.row('Panes', 'Ada'));
  await other.expectKeysIn('Ada');
  await other.page.keyboard.type('half a thought');
  await code.clickRow(code.row('Panes', 'Ada'));
  await expect(code.terminal('Ada')).toContainText('half a thought');
  await other.screenshot('second-window');
  await other.page.close();
  await context(mullion).toContain('cart.txt');
});

test('Stop All names the drafts that it would lose', async ({ code }) => {
  await code.command('Mullion: Stop All');
  await expect(code.dialog).toContainText('The unsent text in Ada will be lost');
  await code.dialog.getByRole('button', { name: 'Cancel' }).click();
  await expect(code.terminal('Ada')).toContainText('half a thought');
});
