// A busy day's views. The screenshots are for a person to judge.
import type { Locator } from '@playwright/test';
import { expect, fakeAgent, windowTest } from './harness';

const test = windowTest({ files: { 'notes.txt': 'first line\n' }, prepare: fakeAgent.install });

test('eight panes each show their own state', async ({ code, mullion }) => {
  await code.openFile('notes.txt');
  await code.command('Mullion: Focus on Panes View');
  for (const name of ['Rex', 'Vex', 'Ada', 'Kit']) await fakeAgent.open(mullion, name);
  await mullion.callTool('Rex', 'open_pane', { name: 'Juno', branch: 'fix/rounding', task: 'Fix the rounding HOLD' });
  for (const name of ['Milo', 'Nova']) await fakeAgent.open(mullion, name);
  await mullion.cli('pane', 'open', '--agent', 'shell', '--name', 'Build', '--', 'sh', '-c', 'exit 2');
  for (const [name, prompt, description] of [
    ['Rex', 'HOLD', 'frontend work'],
    ['Vex', 'ASK', 'migrate the orders table'],
  ] as const) {
    await mullion.cli('pane', 'send', name, prompt);
    await mullion.callTool(name, 'set_task_description', { description });
  }
  await mullion.callTool('Ada', 'send_prompt', { to: 'Rex', message: 'The API now returns cents.', queue: true });
  await fakeAgent.order(mullion, 'Nova', 'mystery');
  await mullion.cli('pane', 'send', 'Milo', 'HOLD');
  await expect(code.row('Panes', 'Milo')).toContainText('busy');
  await fakeAgent.order(mullion, 'Milo', 'finish');

  await expect(code.row('Panes', /^\s*\d\s/)).toContainText([
    /Rex.*busy/,
    /Vex.*needs you/,
    /Ada.*idle/,
    /Kit.*idle/,
    /Juno.*busy · fix\/rounding/,
    /Milo.*finished/,
    /Nova.*unknown/,
    /Build.*failed \(code 2\)/,
  ]);
  await expect(code.statusItem('panes')).toHaveText(/2 busy · 1 needs you · 1 finished/);
  await expect(code.tab('Vex: migrate')).toBeVisible();
  await code.clearNotifications();
  await code.command('Mullion: Focus on Messages View');
  await expect(code.row('Messages', 'Ada → Rex')).toContainText('waiting');
  await code.screenshots('eight');
});

test("a pane's ⋯ button, tab and row have the same menu, and a plain terminal's has no agent's items", async ({
  code,
}) => {
  const forAgents = ['Send Prompt…', 'Send Selection to Pane…', 'MCP Servers', 'MCP Setup…', 'Messages', 'Tool Calls'];
  const forAll = ['Rename Pane…', 'Restart Pane', 'Close Pane'];
  const all = [...forAgents, 'Show Changes', 'Show Browser Page', ...forAll];
  const items = code.page.locator('.monaco-menu .action-label:not(.separator)');
  for (const [name, target, button, expected] of [
    ['button', code.group('Vex').locator('.editor-actions .codicon-toolbar-more'), 'left', all],
    ['tab', code.tab('Vex'), 'right', all],
    ['row', code.row('Panes', '2 Vex'), 'right', all],
    ['terminal-row', code.row('Panes', '8 Build'), 'right', ['Show Changes', ...forAll]],
  ] as const) {
    await target.click({ button });
    await expect.poll(async () => (await items.allTextContents()).slice(0, expected.length)).toEqual(expected);
    await code.screenshot(`menu-${name}`);
    await code.page.keyboard.press('Escape');
    await expect(items).toHaveCount(0);
  }
});

test("an agent's text stays text in rows, tooltips, tabs, pickers and notifications", async ({ code, mullion }) => {
  const text = '[a](command:noop) $(bug) <b>b</b> **c**';
  const asRead = /\[a\].?\(command:noop\) \$.?\(bug\) <b>b<\/b> \*\*c\*\*/;
  const markup = 'a[href*=noop], a[data-href*=noop], .codicon-bug, b, strong';
  const expectText = async (shown: Locator) => {
    await expect(shown).toContainText(asRead);
    await expect(shown.locator(markup)).toHaveCount(0);
  };
  await mullion.callTool('Kit', 'set_task_description', { description: text });
  await mullion.callTool('Kit', 'send_prompt', { to: 'Rex', message: text, queue: true });

  await expectText(code.row('Panes', '[a]'));
  await expectText(code.row('Messages', 'Kit → Rex'));
  await expect(code.tab('Kit: [a]').locator(markup)).toHaveCount(0);
  for (const shown of [code.row('Panes', '4 Kit'), code.row('Messages', 'Kit → Rex'), code.tab('Kit: [a]')]) {
    await code.statusItem('panes').hover();
    await expect(code.page.locator('.workbench-hover', { hasText: 'Kit' })).toBeHidden();
    await shown.locator('.label-name').hover();
    await expectText(code.page.locator('.workbench-hover', { hasText: 'Kit' }));
  }
  await code.command('Mullion: Go to Pane…');
  await expectText(code.quickPickRows.filter({ hasText: 'Kit' }));
  await code.quickInput.press('Escape');

  // The daemon's errors quote what they were given, here the name of a broken profile.
  mullion.write('../.mullion/agents/[a](command:noop).json', '{');
  await code.command('Mullion: Doctor');
  await expect(code.quickPickRows.first()).toContainText(/\[a\].?\(command:noop\)/);
  await code.quickInput.press('Escape');
  await code.paneMenu('Ada', 'Rename Pane…');
  await code.answer('nickname', text);
  await expectText(code.page.locator('.quick-input-message', { hasText: '[a]' }));
});
