import fs from 'node:fs';
import path from 'node:path';
import { expect, fakeAgent, windowTest, type Sandbox, type Workbench } from './harness';

const cell = (source: string) => ({ cell_type: 'code', metadata: {}, outputs: [], execution_count: null, source });

const test = windowTest({
  files: {
    'cart.txt': 'first\r\n😀 total\r\n',
    'notes.txt': '',
    'long.txt': Array.from({ length: 300 }, (_, i) => `row ${i + 1}`).join('\n'),
    'other.txt': 'other\n',
    'page.html': '<input autofocus>',
    'style.css': '',
    'book.ipynb': JSON.stringify({ cells: [cell('a = 1'), cell('print(a)')], metadata: {}, nbformat: 4 }),
  },
  settings: {
    'editor.quickSuggestions': { other: 'off' },
    'editor.autoClosingBrackets': 'never',
    'diffEditor.useInlineViewWhenSpaceIsLimited': false,
  },
});

const call = async (mullion: Sandbox, tool: string, args = {}) => (await mullion.callTool('Vex', tool, args)).text;
const context = (mullion: Sandbox) => expect.poll(() => call(mullion, 'get_editor_context'));
const buffer = (mullion: Sandbox, path?: string) => expect.poll(() => call(mullion, 'read_editor_buffer', { path }));
const onDisk = (mullion: Sandbox, name: string) => fs.readFileSync(path.join(mullion.folder, name), 'utf8');

async function press(code: Workbench, ...keys: string[]) {
  for (const key of keys) await code.page.keyboard.press(key);
}

/** Opens a file from the first group, and waits until keys go to it. */
async function edit(code: Workbench, name: string) {
  await code.command('View: Focus First Editor Group');
  await code.openFile(name);
  await expect(code.page.locator(`.monaco-editor.focused[data-uri$="${name}"]`)).toBeVisible();
}

/** Closes the active tab without saving. The focus moves when it has gone, which would close the next palette. */
async function discard(code: Workbench, title: string) {
  await code.command('View: Revert and Close Editor');
  await expect(code.tab(title)).toHaveCount(0);
  await expect(code.page.locator('.monaco-editor.focused')).toBeVisible();
}

test('the agent gets every selection, also when a pane covers the file', async ({ code, mullion }) => {
  await edit(code, 'cart.txt');
  await mullion.cli('pane', 'open', '--agent', 'shell', '--name', 'Vex');
  await expect(code.tab('Vex')).toBeVisible();
  await press(code, 'ArrowDown', 'End');
  await code.page.keyboard.type(' plus total');
  await press(code, 'Control+d', 'Control+d');
  const selections = /Selected 2:14-2:19.*\n```\ntotal\n```\nSelected 2:3-2:8/;
  await context(mullion).toMatch(selections);
  await context(mullion).toMatch(/^Active: cart.txt .* unsaved changes: newer than the file on disk/);

  await code.enter(/^Vex/);
  await context(mullion).toMatch(selections);
  await code.command('View: Move Editor into Previous Group');
  await expect(code.page.locator('.monaco-editor[data-uri$="cart.txt"]')).toBeHidden();
  await code.command('Output: Focus on Output View');
  await context(mullion).toMatch(/^Last active, now behind another tab: cart.txt/);
  await context(mullion).toMatch(selections);
  await buffer(mullion).toContain('2\t😀 total plus total');

  await code.command('View: Toggle Panel Visibility');
  await code.enter(/^Vex/);
  await code.command('View: Move Editor into Next Group');
  await context(mullion).toMatch(/^Active: cart.txt/);
});

test('unsaved text is sent again after a reload, with how it stands to the disk', async ({ code, mullion }) => {
  await edit(code, 'cart.txt');
  await code.command('File: New Untitled Text File');
  await context(mullion).toContain('Active: untitled:Untitled-1');
  await code.page.keyboard.type('a draft');
  await buffer(mullion, 'untitled:Untitled-1').toMatch(/never saved.*\n1\ta draft/);
  mullion.write('cart.txt', 'rewritten');
  await buffer(mullion, 'cart.txt').toContain('they conflict; the disk is newer');

  // VS Code backs up unsaved text a moment after the last key, and a reload before that loses it.
  await expect.poll(() => fs.globSync('.vscode/User/Backups/*/*/*', { cwd: mullion.home })).toHaveLength(2);
  await code.reload();
  await buffer(mullion, 'untitled:Untitled-1').toContain('1\ta draft');
  await buffer(mullion, 'cart.txt').toMatch(/they conflict[^]*plus total/);
  await code.enter('a draft');
  await discard(code, 'a draft');
  await edit(code, 'cart.txt');
  await code.command('File: Revert File');
  await buffer(mullion, 'cart.txt').toContain('the same as the file on disk.\n1\trewritten');
  await code.page.keyboard.type('x');
  await buffer(mullion, 'cart.txt').toContain('unsaved changes: newer than the file on disk');
  await press(code, 'Control+s');
  await buffer(mullion, 'cart.txt').toContain('the same as the file on disk');
});

test('a file outside the workspace is readable only while it has a tab', async ({ code, mullion }) => {
  const file = mullion.write('../private.txt', 'mine');
  await buffer(mullion, file).toContain('outside the workspace');
  await edit(code, file);
  await buffer(mullion, file).toContain('1\tmine');
  await discard(code, 'private.txt');
  await buffer(mullion, file).toContain('outside the workspace');
});

test('notebook cells and both sides of a diff are seen', async ({ code, mullion }) => {
  await code.command('View: Focus First Editor Group');
  await code.openFile('book.ipynb');
  await code.page.locator('.notebook-editor .view-line', { hasText: 'print(a)' }).click();
  await press(code, 'End');
  await code.page.keyboard.type(' # unsaved');
  await context(mullion).toMatch(/^Active: book.ipynb#2 .* unsaved changes: newer/);
  await buffer(mullion, 'book.ipynb').toMatch(/book.ipynb#1.*\n2\ta = 1\n.*\n4\tprint\(a\) # unsaved/);
  await discard(code, 'book.ipynb');

  await edit(code, 'cart.txt');
  await code.command('Git: Open Changes');
  await context(mullion).toContain('cart.txt (diff) (on screen)');
  await context(mullion).toMatch(/Also visible: git:.*cart.txt .* Read-only view/);
  await discard(code, 'Working Tree');
});

test('problems in unsaved text are reported', async ({ code, mullion }) => {
  await edit(code, 'style.css');
  await code.page.keyboard.type('a { colour: red }');
  await expect
    .poll(() => call(mullion, 'get_diagnostics', { path: 'style.css' }))
    .toMatch(/unsaved changes.*\n1:5 warning: Unknown property: 'colour' \(css unknownProperties\)/);
  await discard(code, 'style.css');
});

test('every key stays with the user while an agent opens a file, a pane and the browser', async ({ code, mullion }) => {
  await edit(code, 'notes.txt');
  let typed = '';
  const typeThrough = async (work: () => Promise<unknown>) => {
    const progress = { done: false };
    const keepTyping = async () => {
      while (!progress.done) {
        const word = `w${typed.length} `;
        typed += word;
        await code.page.keyboard.type(word, { delay: 40 });
      }
    };
    await Promise.all([keepTyping(), work().finally(() => (progress.done = true))]);
    await code.page.keyboard.type('.');
    await press(code, 'Control+s');
    typed += '.';
    await expect.poll(() => onDisk(mullion, 'notes.txt')).toBe(typed);
  };
  const opens = (tool: string, args: object, shown: () => Promise<void>) =>
    typeThrough(async () => {
      const { isError, text } = await mullion.callTool('Vex', tool, args);
      expect(isError, text).toBe(false);
      await shown();
    });

  await opens('open_in_editor', { path: 'long.txt', line: 200 }, () =>
    expect(code.page.locator('.view-line', { hasText: /row\s200$/ })).toBeVisible(),
  );
  await code.screenshot('editor-opened-by-agent');
  await opens('open_in_editor', { path: 'other.txt' }, () => expect(code.tab('other.txt')).toBeVisible());
  await opens('open_in_editor', { path: 'notes.txt', line: 1 }, () => expect(code.tab('notes.txt')).toHaveCount(1));
  await typeThrough(async () => {
    await mullion.cli('pane', 'open', '--agent', 'shell', '--name', 'Helper');
    await expect(code.tab('Helper')).toBeVisible();
  });
  for (let again = 0; again < 2; again++) {
    await opens('open_in_browser', { url: 'page.html' }, () => expect(code.webview().getByRole('img')).toBeVisible());
  }
  await opens('open_in_editor', { path: 'book.ipynb' }, () => expect(code.tab('book.ipynb')).toBeVisible());
  await typeThrough(async () => {
    await call(mullion, 'ask_user', { question: 'Still there?', timeout_seconds: 1 });
    await expect(code.notification('Still there?')).toBeVisible();
  });
  await code.screenshot('editor-keys-kept');
  await code.clearNotifications();
});

test('what an agent opens takes neither the keys from a pane nor the selection', async ({ code, mullion }) => {
  await press(code, 'Control+a');
  await code.tab('Browser').click({ button: 'middle' });
  await expect(code.tab('Browser')).toHaveCount(0);
  const groups = code.page.locator('.editor-group-container');
  const groupCount = await groups.count();
  await code.enter(/^Vex/);
  await call(mullion, 'open_in_editor', { path: 'style.css' });
  await expect(code.tab('style.css')).toBeVisible();
  await code.page.keyboard.type('echo still');
  await call(mullion, 'open_in_browser', { url: 'page.html' });
  await expect(code.tab('Browser')).toHaveClass(/\bactive\b/);
  await code.page.keyboard.type('-here');
  await expect.poll(() => mullion.cli('pane', 'read', 'Vex')).toContain('echo still-here');
  await expect(groups).toHaveCount(groupCount);
  await expect(code.group(/^Vex/)).toHaveClass(/\bactive\b/);
  await context(mullion).toMatch(/^[^:]+: notes.txt [^]*Selected 1:1-/);
});

test('the user answers a question with a button, in words, or not at all', async ({ code, mullion }) => {
  const question = 'Drop the [old](command:workbench.action.reloadWindow) table?';
  const ask = (options: string[]) => call(mullion, 'ask_user', { question, options });
  const notification = code.notification(/Vex.* asks: Drop the \[old\]/);

  let answer = ask(['Drop it', 'Keep it']);
  await expect(notification).toBeVisible();
  await expect(notification.locator('.notification-list-item-message a')).toHaveCount(0);
  await code.screenshots('editor-question');
  await notification.getByRole('button', { name: 'Keep it' }).click();
  expect(await answer).toBe('The user answered: Keep it');

  answer = ask([]);
  await notification.getByRole('button', { name: 'Answer…' }).click();
  await code.pick(/Type an answer/);
  await code.answer('Drop the', 'Back it up first');
  expect(await answer).toBe('The user answered: Back it up first');

  answer = ask(['Drop it now, with everything that depends on it', 'Keep it']);
  await expect(notification).toBeVisible();
  await code.reload();
  await code.statusItem('question').click();
  await expect(code.quickPickRows).toHaveCount(4);
  await code.screenshot('editor-question-picker');
  await code.pick(/Do not answer/);
  expect(await answer).toBe('The user chose not to answer.');
  await expect(code.statusItem('question')).toBeHidden();
});

test('an answer that comes after the wait reaches the agent as a message', async ({ code, mullion }) => {
  await fakeAgent.install(mullion);
  await mullion.cli('pane', 'open', '--agent', 'fake', '--name', 'Late');
  const asked = await mullion.callTool('Late', 'ask_user', { question: 'Ship?', options: ['Yes'], timeout_seconds: 1 });
  expect(asked.text).toContain('No answer came');
  await code.notification('Ship?').getByRole('button', { name: 'Yes' }).click();
  await expect.poll(() => mullion.cli('pane', 'read', 'Late')).toContain('My answer: Yes');
});
