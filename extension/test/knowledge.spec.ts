import fs from 'node:fs';
import path from 'node:path';
import type { Pane } from '../src/api.gen';
import { expect, tool, windowTest } from './harness';

const view = 'Memory and Skills';
const manifest = (name: string) => `---\nname: ${name}\ndescription: Use to ${name} a change.\n---\nDo it well.\n`;

const test = windowTest({
  files: { 'auth.js': '\ufeffexport const timeout = 30;\n', 'old.js': 'legacy();\n', 'cart.js': 'total();\n' },
});

test("Show Changes compares a pane's worktree with the branch that it left", async ({ code, mullion }) => {
  const open = ['--agent', 'shell', '--name', 'Rex', '--branch', 'fix-auth'];
  const [{ cwd }] = await mullion.json<[Pane]>('pane', 'open', ...open);
  await expect(code.terminal('Rex')).toContainText('fix-auth');
  await code.paneMenu('Rex', 'Show Changes');
  await expect(code.notification("Rex's checkout has no changes since main.")).toBeVisible();
  await code.clearNotifications();

  mullion.write(path.join(cwd, 'auth.js'), '\ufeffexport const timeout = 60;\n');
  await mullion.run('git', '-C', cwd, 'rm', 'old.js');
  await mullion.run('git', '-C', cwd, 'commit', '--all', '--message=Wait longer');
  mullion.write(path.join(cwd, 'notes/#1 plan.md'), 'Not committed yet\n');
  mullion.write('cart.js', 'onlyOnMain();\n');
  await mullion.run('git', 'commit', '--all', '--message=Main moves on');

  await code.paneMenu('Rex', 'Show Changes');
  const diffs = code.group('Rex: changes since main').locator('.multiDiffEntry');
  await expect(diffs.filter({ hasText: 'auth.js' })).toContainText(/timeout\s=\s30[^]*timeout\s=\s60/);
  await expect(diffs.filter({ hasText: 'old.js' })).toContainText('legacy');
  await expect(diffs.filter({ hasText: '#1 plan.md' })).toContainText(/Not\scommitted/);
  await expect(diffs).toHaveCount(3);
  await code.screenshots('changes');
  await code.closeTab('changes since');
});

test('memory can be browsed, searched, edited and forgotten', async ({ code, mullion }) => {
  await code.command('Mullion: Focus on Memory and Skills View');
  await expect(code.row(view, 'learn-mcp')).toBeVisible();
  const others = code.page.locator('.sidebar .pane-header.expanded').filter({ hasNotText: view });
  while (await others.count()) await others.first().locator('.title').click();
  await code.screenshots('knowledge-empty');
  await code.clickRow(code.row(view, 'Remember a fact'));
  await code.answer('A fact that every agent', 'Releases go out on Tuesdays.');
  await expect(code.row(view, 'Releases go out')).toContainText('you ·');

  const odd = 'Never $(trash) [click](command:workbench.action.closeWindow) <b>this</b>';
  for (const text of [odd, 'The staging database listens on port 5433.', 'The dev server has a port of its own.']) {
    await mullion.callTool('Rex', 'remember', { text });
  }
  await expect(code.row(view, 'Never')).toContainText(odd);

  await code.command('Mullion: Search Memory…');
  await expect(code.quickPickRows).toHaveCount(4);
  await code.quickInput.fill('which ports does the database use');
  await expect(code.quickPickRows).toHaveText([/staging database.*Rex/, /dev server/]);
  await code.screenshot('memory-search');
  await code.quickInput.press('Enter');

  await expect(code.group('memory.md').locator('.view-lines')).toContainText('5433');
  await code.page.keyboard.type('- Typed by hand\n');
  await code.page.keyboard.press('Control+s');
  await expect(code.row(view, 'Typed by hand')).toBeVisible();
  expect((await mullion.callTool('Rex', 'recall', { query: 'typing' })).text).toContain('by the user');

  await code.rowAction(code.row(view, 'Never'), 'Forget');
  await code.dialog.getByRole('button', { name: 'Forget' }).click();
  await expect(code.row(view, 'Never')).toBeHidden();
  await expect(code.group('memory.md').locator('.view-lines')).not.toContainText('Never');
  await code.screenshots('memory');
});

test('skills can be added, written, fixed and removed', async ({ code, mullion }) => {
  const kit = path.dirname(mullion.write('kit/SKILL.md', manifest('review')));
  for (const command of ['init', 'add .', 'commit --message=Start']) {
    await mullion.run('git', '-C', kit, ...command.split(' '));
  }
  await code.command('Mullion: Add Skill…');
  await code.pick('From a Git URL');
  await code.answer('A git URL', `file://${kit}`);
  await code.pick('Every Project');
  await expect(code.row(view, 'review')).toContainText('user · Use to review a change.');

  await code.command('Mullion: Add Skill…');
  await code.pick('From a Folder');
  await expect(code.quickPickRows.filter({ hasText: 'kit' })).toBeVisible();
  await expect(code.page.locator('.quick-input-progress.active')).toBeHidden();
  await code.page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();
  await code.pick('This Project');
  await expect(code.row(view, 'hidden by the project skill')).toBeVisible();

  await code.command('Mullion: New Skill…');
  await code.answer('A name', 'ship');
  await code.answer('When should', 'Use when: the user says ship it');
  await code.pick('This Project');
  await expect(code.group('SKILL.md').locator('.view-lines')).toContainText('ship');
  await expect(code.page.locator('.statusbar')).toContainText('Ln 8');
  await code.page.keyboard.type('Tag first.');
  await code.page.keyboard.press('Control+Home');
  await code.page.keyboard.type('x');
  await code.page.keyboard.press('Control+s');
  await expect(code.row(view, 'ship')).toContainText('fix its SKILL.md');
  await code.clearNotifications();
  await code.screenshots('skills');

  await code.group('SKILL.md').locator('.view-lines').click();
  await code.page.keyboard.press('Control+z');
  await code.page.keyboard.press('Control+s');
  await expect(code.row(view, 'ship')).toContainText('says ship it');
  expect((await mullion.callTool('Rex', 'read_skill', { name: 'ship' })).text).toContain('Tag first.');

  await code.rowAction(code.row(view, /^reviewproject/), 'Remove Skill');
  await code.dialog.getByRole('button', { name: 'Remove' }).click();
  await expect(code.row(view, 'review')).toHaveText([/user · Use to review/]);
  expect(fs.existsSync(path.join(kit, 'SKILL.md'))).toBe(true);

  await code.clickRow(code.row(view, 'learn-mcp'));
  await expect(code.group('learn-mcp.md').locator('.view-lines')).toContainText('add_mcp_server');
});

test("an agent's server runs only once the user has confirmed it and typed its key", async ({ code, mullion }) => {
  const server = tool('npm/node_modules/.bin/mcp-server-everything');
  mullion.script('acme', `printf %s "$ACME_KEY" > "$HOME/ran"; exec ${server}`);
  const script = path.join(mullion.bin, 'acme');
  const ran = path.join(mullion.home, 'ran');
  const propose = () =>
    mullion.callTool('Rex', 'add_mcp_server', { name: 'acme', command: script, env: { ACME_KEY: 'guessed' } });
  const form = code.webview();

  const declined = propose();
  await expect(form.locator('.request')).toContainText(script);
  await code.screenshots('install-confirmation');
  await form.getByRole('button', { name: 'Decline' }).click();
  expect(await declined).toMatchObject({ isError: true, text: expect.stringContaining('did not install') });
  expect(fs.existsSync(ran)).toBe(false);
  expect(await mullion.json('server', 'list')).toEqual([]);

  const accepted = propose();
  await form.getByLabel('ACME_KEY', { exact: true }).fill('typed-by-the-user');
  await form.getByRole('button', { name: 'Connect and Add' }).click();
  await form.getByRole('button', { name: 'Leave Off' }).click();
  const { text } = await accepted;
  expect(text).toMatch(/installed acme: connected · \d+ tools/);
  expect(text).not.toContain('typed-by-the-user');
  expect(fs.readFileSync(ran, 'utf8')).toBe('typed-by-the-user');
});
