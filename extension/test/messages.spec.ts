// The user's side of messaging, with fake agents.
import { expect, fakeAgent, windowTest } from './harness';

const test = windowTest({ files: { 'notes.txt': 'first line\nsecond line\n' }, prepare: fakeAgent.install });

test('a prompt from a row is delivered and logged', async ({ code, mullion }) => {
  await code.openFile('notes.txt');
  await fakeAgent.open(mullion, 'Ada');
  await fakeAgent.open(mullion, 'Bo');
  await code.command('Mullion: Focus on Messages View');
  await code.rowAction(code.row('Panes', 'Ada'), 'Send Prompt…');
  await code.answer('Send Prompt to Ada', 'Good morning');
  await expect(code.row('Messages', 'Good morning')).toContainText(/You → Ada.*delivered/);
  expect(await fakeAgent.prompts(mullion, 'Ada')).toEqual([expect.stringContaining('Good morning')]);
});

test("the editor's context menu sends the selection", async ({ code, mullion }) => {
  const line = code.group('notes.txt').locator('.view-line', { hasText: 'second line' });
  await line.click({ clickCount: 3, position: { x: 10, y: 5 } });
  await line.click({ button: 'right', position: { x: 10, y: 5 } });
  await code.menuItem('Send Selection to Pane…');
  await code.pick('Bo');
  await code.answer('Send Selection to Bo', 'Explain this');
  await expect(code.row('Messages', 'You → Bo')).toContainText('delivered');
  const [prompt] = await fakeAgent.prompts(mullion, 'Bo');
  expect(prompt).toMatch(/Explain this[^]*notes\.txt[^]*second line/);
  expect(prompt).not.toContain('first line');
});

test('a refused prompt comes back with its text and the reason', async ({ code }) => {
  const tooLong = 'x'.repeat(110_000);
  await code.paneMenu('Ada', 'Send Prompt…');
  await code.answer('Send Prompt to Ada', tooLong);
  await expect(code.page.locator('.quick-input-message')).toContainText(/Not sent:.*100/);
  expect(await code.quickInput.inputValue()).toHaveLength(tooLong.length);
  await code.quickInput.press('Escape');
});

test('a prompt that was not sent is offered again, for the same pane only', async ({ code }) => {
  await code.paneMenu('Bo', 'Send Prompt…');
  await expect(code.quickInput).toHaveValue('');
  await code.quickInput.fill('Half a thought');
  await code.quickInput.press('Escape');
  await code.paneMenu('Bo', 'Send Prompt…');
  await expect(code.quickInput).toHaveValue('Half a thought');
  await code.quickInput.press('Escape');
});

test('a message behind a long turn shows its age and reason, and can be read and withdrawn', async ({
  code,
  mullion,
}) => {
  await mullion.cli('pane', 'send', 'Bo', 'HOLD');
  await mullion.callTool('Ada', 'send_prompt', {
    to: 'Bo',
    message: `${'Some words. '.repeat(500)}\nThe end`,
    queue: true,
  });
  await expect(code.row('Messages', 'Ada → Bo')).toBeVisible();
  await code.clickRow(code.row('Panes', '1 message waiting'));
  await expect(code.view('Messages')).toContainText('to and from Bo');
  await expect(code.row('Messages', 'Good morning')).toBeHidden();
  const row = code.row('Messages', 'Ada → Bo');
  await expect(row).toContainText(/waiting (\d\d s|\d+ min)/);
  await expect(code.row('Messages', 'busy')).toBeVisible();
  await code.clickRow(row);
  await expect(code.group('Ada → Bo')).toContainText('The end');
  await code.closeTab('Ada → Bo');

  await code.rowAction(row, 'Withdraw');
  await expect(row).toContainText('refused');
  await expect(code.row('Panes', 'message waiting')).toBeHidden();
  await code.rowAction(code.view('Messages').locator('.pane-header'), 'Show All Messages');
  await expect(code.row('Messages', 'Good morning')).toBeVisible();
});

test("after an interruption, other agents' messages wait until the user releases them", async ({ code, mullion }) => {
  await mullion.callTool('Ada', 'send_prompt', { to: 'Bo', message: 'Held back', queue: true });
  await code.enter('Bo');
  await code.page.keyboard.press('Escape');
  await expect(code.row('Panes', '2 Bo')).toContainText('idle');
  await expect(code.row('Messages', /interrupted/)).toBeVisible();
  await code.rowAction(code.row('Messages', 'Held back'), 'Release Held Messages');
  await expect(code.row('Messages', 'Held back')).toContainText('delivered');
});

test('a message that the agent did not take is shown until the user dismisses it', async ({ code, mullion }) => {
  await fakeAgent.order(mullion, 'Ada', 'drop paste');
  await mullion.callTool('Bo', 'send_prompt', { to: 'Ada', message: 'Lost words' });
  await expect(code.row('Panes', '1 message unconfirmed')).toBeVisible();
  await code.screenshots('unconfirmed');
  await code.notification('A message to Ada is unconfirmed').getByRole('button', { name: 'Show Messages' }).click();
  await code.rowAction(code.row('Messages', 'Lost words'), 'Dismiss');
  await expect(code.row('Panes', 'unconfirmed')).toBeHidden();
  await code.command('Mullion: Show All Messages');
});

test('agents that keep answering each other pause at the limit that the user set, until it is lifted', async ({
  code,
  mullion,
}) => {
  await code.command('Mullion: Change Limits on Agents…');
  await code.pick('Messages between two agents in a minute');
  await code.answer('Messages between two agents', '3');
  await expect.poll(() => mullion.cli('settings')).toMatch(/pairMessagesPerMinute\W+3/);
  await fakeAgent.open(mullion, 'Cy', '-reply');
  await fakeAgent.open(mullion, 'Dee', '-reply');
  const exchanged = async () =>
    (await fakeAgent.prompts(mullion, 'Cy')).length + (await fakeAgent.prompts(mullion, 'Dee')).length;

  await mullion.callTool('Cy', 'send_prompt', { to: 'Dee', message: 'Hello' });
  await expect(code.notification('keep messaging each other')).toBeVisible();
  await expect.poll(exchanged).toBe(3);
  await code.screenshots('paused');
  await code.rowAction(code.row('Messages', 'Paused:'), 'Lift Message Pauses');
  await expect.poll(exchanged).toBe(6);
});
