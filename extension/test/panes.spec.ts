// A pane's tab, row and menus, with real agents on a scripted model.
import fs from 'node:fs';
import path from 'node:path';
import { expect, MockModel, step, windowTest, type Sandbox } from './harness';

const model = new MockModel();
const test = windowTest({
  files: { 'notes.txt': 'first line\n' },
  settings: { 'mullion.maxTiles': 3 },
  prepare: (mullion) => model.start(mullion),
});

const stateOf = (mullion: Sandbox, name: string) => expect.poll(async () => (await mullion.pane(name))?.state);
const screenOf = (mullion: Sandbox, name: string) => expect.poll(() => mullion.cli('pane', 'read', name));

test('the empty view offers a pane, which opens with options beside the code and leaves focus alone', async ({
  code,
  mullion,
}) => {
  await code.openFile('notes.txt');
  await code.command('Mullion: Focus on Panes View');
  await code.view('Panes').getByRole('button', { name: 'New Pane' }).last().click();
  await code.pick('With Options…');
  await code.pick('Claude Code');
  await code.pick('Nickname');
  await code.answer('call it by', 'Ada');
  await code.pick('First Task');
  await code.answer('once the agent is ready', `Tidy up ${step.hold('first')}`);
  await code.pick('Permission Mode');
  await code.pick('Ask each time');
  await code.pick('Branch');
  await code.answer('worktree', 'no..good');
  await code.pick('Open 1 Pane');

  await expect(code.quickPickRows.first()).toContainText('no..good');
  await code.screenshot('new-pane-options');
  await code.pick('Branch');
  await code.answer('worktree', '');
  await code.pick('Open 1 Pane');
  await expect(code.row('Panes', '1 Ada')).toContainText('Claude Code · busy · main');
  await expect(code.tab('Ada: Tidy up')).toBeVisible();
  await expect(code.statusItem('panes')).toHaveText(/1 busy/);
  expect((await mullion.pane('Ada'))?.mode).toBe('manual');
  await expect(code.group('notes.txt')).toHaveClass(/\bactive\b/);
});

test('a tab shows the state, and the task only until it is done', async ({ code }) => {
  await expect.poll(() => code.badge('Ada')).toBe('●');
  await model.release('first');
  await expect.poll(() => code.badge('Ada')).toBe('○');
  await expect(code.tab('Ada').locator('.label-name')).toHaveText('Ada');
  await expect(code.notifications).toHaveCount(0);
});

test('keys go on reaching the file while an agent opens a pane', async ({ code, mullion }) => {
  await code.enter('notes.txt');
  await code.page.keyboard.press('Control+End');
  const opening = mullion.callTool('Ada', 'open_pane', { agent: 'claude', name: 'Bo' });
  let typed = '';
  while (!(await code.terminal('Bo').isVisible()) || !typed.endsWith('xxxxx')) {
    await code.page.keyboard.type('x', { delay: 20 });
    typed += 'x';
  }
  await code.page.keyboard.press('Control+S');
  await expect.poll(() => fs.readFileSync(path.join(mullion.folder, 'notes.txt'), 'utf8')).toBe(`first line\n${typed}`);
  expect((await opening).isError).toBe(false);
  await expect(code.row('Panes', 'Opened by Ada')).toBeVisible();
});

test('a paste goes to the pane that has focus while others open and are retitled', async ({ code, mullion }) => {
  await code.enter('Ada');
  await mullion.cli('pane', 'open', '--agent', 'codex', '--name', 'Cy');
  await expect(code.terminal('Cy')).toBeVisible();
  await mullion.callTool('Bo', 'set_task_description', { description: 'frontend work' });
  await expect(code.row('Panes', 'frontend work')).toBeVisible();
  await code.paste('meant for Ada');
  await screenOf(mullion, 'Ada').toContain('meant for Ada');
  await code.page.keyboard.press('Control+U');

  await code.enter('notes.txt');
  await expect(code.tab('Bo: frontend work')).toBeVisible();
  await expect(code.group('notes.txt')).toHaveClass(/\bactive\b/);
});

test('the ⋯ menu acts on its own pane, not on the active one', async ({ code, mullion }) => {
  await code.enter('Ada');
  await code.paneMenu('Cy', 'Rename Pane…');
  await code.answer('nickname', 'bo');
  await code.answer('already', 'Dee');
  await expect(code.row('Panes', '3 Dee')).toBeVisible();
  expect((await mullion.panes()).map(({ name }) => name)).toEqual(['Ada', 'Bo', 'Dee']);
  await code.clickRow(code.row('Panes', '3 Dee'));
  await expect(code.tab('Dee')).toBeVisible();
});

test('a reload in the middle of a turn keeps the process, screen, queue and menus, and adds no tab', async ({
  code,
  mullion,
}) => {
  await code.command('Terminal: Create New Terminal in Editor Area');
  await expect(code.tab('bash')).toBeVisible();
  await mullion.cli('pane', 'send', 'Bo', `Long job ${step.hold('long')}`, '--queue');
  await stateOf(mullion, 'Bo').toBe('busy');
  await mullion.cli('pane', 'send', 'Bo', 'After the long job', '--queue');
  const processes = async () => (await mullion.panes()).map(({ pid, tabs }) => ({ pid, tabs }));
  const before = await processes();
  const tabCount = await code.tabs.count();

  await code.reload();
  await expect(code.terminal('Bo')).toContainText('Long job');
  await expect(code.row('Panes', '1 message waiting')).toBeVisible();
  await expect.poll(() => code.badge('Bo')).toBe('●');
  expect(await code.badge('bash')).toBe('');
  await code.clickRow(code.row('Panes', '2 Bo'));
  await code.expectKeysIn('Bo');
  await expect(code.tabs).toHaveCount(tabCount);
  expect(await processes()).toEqual(before);
  for (const name of ['Ada', 'Dee']) {
    await code.paneMenu(name, 'Rename Pane…');
    await expect(code.quickInput).toHaveValue(name);
    await code.quickInput.press('Escape');
  }
  await code.closeTab('bash');
});

test('Shift+Enter and the Ctrl keys reach each agent, after that reload too', async ({ code, mullion }) => {
  const { keyboard } = code.page;
  for (const name of ['Ada', 'Dee']) {
    await stateOf(mullion, name).toBe('idle');
    await code.enter(name);
    for (const [key, text, shown] of [
      ['End', 'one', /one/],
      ['Shift+Enter', 'two', /one\n +two/],
      ['Control+J', 'three', /two\n +three/],
      ['Control+A', '1', /1three/],
      ['Control+E', '2', /1three2/],
      ['Control+A', '3', /31three2/],
      ['Control+F', '4', /314three2/],
      ['Control+K', '5', /3145 *\n/],
      ['Control+P', '6', /6.*\n +3145/],
    ] as const) {
      await keyboard.press(key);
      await keyboard.type(text);
      await screenOf(mullion, name).toMatch(shown);
    }
  }
  expect(await model.requests('one')).toEqual([]);
});

test('closing or restarting asks first when a turn or a draft would be lost', async ({ code, mullion }) => {
  await code.paneMenu('Bo', 'Close Pane');
  await expect(code.dialog).toContainText('middle of a turn');
  await expect(code.dialog).toContainText('1 waiting message');
  await code.dialog.getByRole('button', { name: 'Cancel' }).click();
  await model.release('long');
  await model.answered('After the long job');

  const before = await mullion.pane('Ada');
  await code.paneMenu('Ada', 'Restart Pane');
  await expect(code.dialog).toContainText('unsent text');
  await code.dialog.getByRole('button', { name: 'Restart' }).click();
  await expect
    .poll(() => mullion.pane('Ada'))
    .toMatchObject({ state: 'idle', pid: expect.not.closeTo(before?.pid ?? 0) });
  await expect(code.terminal('Ada')).toContainText('Tidy up');

  await code.rowAction(code.row('Panes', '3 Dee'), 'Close Pane');
  await code.dialog.getByRole('button', { name: 'Close', exact: true }).click();
  await expect(code.tab('Dee')).toBeHidden();
  await expect(code.row('Panes', 'Dee')).toBeHidden();
  await expect(code.notifications).toHaveCount(0);
});

test('closing a tab leaves its agent running, and says so the first time', async ({ code, mullion }) => {
  // VS Code reports no close for a tab that has been moved.
  await code.enter('Bo');
  await code.command('View: Move Editor into First Group');
  await code.closeTab('Bo');
  await expect(code.notification('Bo is still running')).toContainText('End It');
  await code.clearNotifications();
  await code.closeTab('Ada');
  await expect
    .poll(async () => (await mullion.panes()).map(({ state, tabs }) => tabs ?? state))
    .toEqual(['idle', 'idle']);
  await expect(code.notifications).toHaveCount(0);
});

test('a pane out of sight says once that it finished or needs the user, and one key goes to it', async ({
  code,
  mullion,
}) => {
  for (const job of ['job-a', 'job-b']) {
    await mullion.cli('pane', 'send', 'Ada', step.hold(job), '--queue');
    await expect(code.row('Panes', '1 Ada')).toContainText('busy');
    await model.release(job);
    await expect(code.row('Panes', '1 Ada')).toContainText('finished');
    await expect(code.notification('Ada has finished')).toHaveCount(job === 'job-a' ? 1 : 0);
    await code.clearNotifications();
  }
  await mullion.cli('pane', 'send', 'Bo', step.shell('touch made'));
  await expect(code.notification('Bo needs you')).toBeVisible();
  await expect(code.statusItem('panes')).toHaveText(/1 needs you · 1 finished/);

  await code.page.keyboard.press('Control+Alt+J');
  await expect(code.terminal('Bo')).toContainText('Do you want to proceed?');
  await expect.poll(() => code.badge('Bo')).toBe('!');
  await code.expectKeysIn('Bo');
  // A terminal keeps most keys for its program, and this one must not reach the dialog.
  await code.page.keyboard.press('Control+Alt+J');
  await code.expectKeysIn('Ada');
  await expect(code.statusItem('panes')).toHaveText(/1 needs you\s*$/);
});

test('panes past the last tile become tabs, or wait in the view when the user did not open them', async ({
  code,
  mullion,
}) => {
  await code.enter('notes.txt');
  await mullion.cli('pane', 'open', '--agent', 'shell', '--name', 'Eve');
  await mullion.cli('pane', 'open', '--agent', 'shell', '--name', 'Flo');
  await code.command('Mullion: New Pane');
  await code.pick('Terminal');
  await expect(code.tabs).toHaveCount(5);
  await expect(code.page.locator('.editor-group-container')).toHaveCount(4);
  await expect(code.tab('Flo')).toBeHidden();
  await expect(code.row('Panes', 'Terminal · running')).toHaveCount(3);
  await code.clickRow(code.row('Panes', 'Flo'));
  await expect(code.terminal('Flo')).toContainText('shop');
  await code.expectKeysIn('Flo');
  await code.page.keyboard.type('echo $((6 * 7))\n');
  await expect(code.terminal('Flo')).toContainText('42');
});

test('Stop All ends every pane after asking, and the agents resume in one step', async ({ code, mullion }) => {
  const states = async () => (await mullion.panes()).map(({ state }) => state);
  await code.command('Mullion: Stop All');
  await expect(code.dialog).toContainText('1 agent will be stopped');
  await code.dialog.getByRole('button', { name: 'Stop All' }).click();
  await expect.poll(states).toEqual(Array(5).fill('exited'));
  await code.command('Mullion: Resume Exited Panes');
  await expect.poll(states).toEqual(['idle', 'idle', 'exited', 'exited', 'exited']);
});
