// A user with settings of their own, who keeps to the keyboard and works on two repos at once.
import path from 'node:path';
import { listed, reference, serversView } from './fixtures/servers';
import { expect, fakeAgent, windowTest, type Workbench } from './harness';
import { installedBinary } from './harness/install';

const test = windowTest({
  files: { 'notes.txt': 'first line\n' },
  settings: { 'mullion.notify': 'blocked', 'mullion.sendCtrlKeys': false, 'mullion.maxTiles': 1 },
  async prepare(mullion) {
    await fakeAgent.install(mullion);
    mullion.script('gemini', 'exec cat');
  },
});

/** Puts the keyboard on a view's first row. */
async function focusFirstRow(code: Workbench, view: string, text: string): Promise<void> {
  await code.command(`Mullion: Focus on ${view} View`);
  await expect(code.row(view, text)).toBeVisible();
  // A view that is still loading cannot take the focus.
  await code.command(`Mullion: Focus on ${view} View`);
  await expect(code.view(view).getByRole('tree')).toBeFocused();
  await code.page.keyboard.press('Home');
  await expect(code.row(view, text)).toHaveClass(/\bfocused\b/);
}

test('a row opens its pane on Enter, and Ctrl+P can be left to VS Code', async ({ code, mullion }) => {
  await code.openFile('notes.txt');
  for (const name of ['Ada', 'Bo']) await fakeAgent.open(mullion, name);
  await focusFirstRow(code, 'Panes', 'Ada');
  await code.page.keyboard.press('Enter');
  await code.expectKeysIn('Ada');
  await code.page.keyboard.press('Control+P');
  await expect(code.quickPickRows.filter({ hasText: 'notes.txt' })).toBeVisible();
  await code.quickInput.press('Escape');
});

test('a pane out of sight can be told to speak only when it is stuck', async ({ code, mullion }) => {
  await mullion.cli('pane', 'send', 'Bo', 'HOLD');
  await expect(code.row('Panes', 'Bo')).toContainText('busy');
  await fakeAgent.order(mullion, 'Bo', 'finish');
  await expect(code.row('Panes', 'Bo')).toContainText('finished');
  await mullion.cli('pane', 'send', 'Bo', 'ASK');
  await expect(code.notifications).toHaveText([/Bo needs you/]);
  await code.clearNotifications();
});

test("a message is withdrawn from its row's menu, and a server is switched on, by keys", async ({ code, mullion }) => {
  const { keyboard } = code.page;
  await mullion.cli('pane', 'send', 'Bo', 'Second thoughts', '--queue');
  await focusFirstRow(code, 'Messages', 'Second thoughts');
  await keyboard.press('Shift+F10');
  await expect(code.page.getByRole('menuitem', { name: 'Withdraw' })).toBeVisible();
  await keyboard.press('End');
  await keyboard.press('Enter');
  await expect(code.row('Messages', 'Second thoughts')).toContainText('refused');

  await mullion.cli('server', 'add', 'diary', '--', 'node', reference('memory'));
  await expect(code.row(serversView, 'diary')).toContainText('tools');
  await focusFirstRow(code, serversView, 'diary');
  await keyboard.press('Tab');
  await keyboard.press('Space');
  await expect.poll(() => listed(mullion, 'diary')).toMatchObject({ enabled: true });
});

test('the agent of a closed tab can be ended from the notice', async ({ code, mullion }) => {
  await code.closeTab('Ada');
  await code.notification('Ada is still running').getByRole('button', { name: 'End It' }).click();
  await expect.poll(() => mullion.pane('Ada')).toBeUndefined();
});

test('the notice of a one-time entry stays away once it is dismissed', async ({ code, mullion }) => {
  await mullion.cli('pane', 'open', '--agent', 'gemini', '--name', 'Gem');
  await code.notification('needs a one-time entry').getByRole('button', { name: "Don't Show Again" }).click();
  await code.reload();
  await expect(code.row('Panes', 'Needs a one-time MCP set-up')).toBeVisible();
  await expect(code.notifications).toHaveCount(0);
});

test('with two repos, a pane opens in the one that is picked, and each has its own switches', async ({
  code,
  mullion,
}) => {
  const work = path.join(mullion.home, 'work');
  for (const repo of ['api', 'blog']) await mullion.run('git', 'init', path.join(work, repo));
  await mullion.run('env', '-C', path.join(work, 'api'), installedBinary(), 'server', 'on', 'diary');
  await code.page.goto(new URL(`?folder=${encodeURIComponent(work)}`, code.page.url()).href);
  await code.ready();

  await code.command('Mullion: New Pane with Options…');
  await code.pick('Terminal');
  await code.pick('Repository');
  await code.pick('blog');
  await code.pick('Open 1 Pane');
  await expect(code.page.locator('.xterm-rows', { hasText: 'blog' })).toBeVisible();

  await code.command('Mullion: MCP Servers');
  const diary = code.row(serversView, 'diary').getByRole('checkbox');
  await expect(diary).not.toBeChecked();
  await code.command("Mullion: Show Another Project's Servers…");
  await code.pick('api');
  await expect(diary).toBeChecked();
});
