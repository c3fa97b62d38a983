import fs from 'node:fs';
import path from 'node:path';
import { startLoginServer } from './fixtures/loginServer';
import { listed, prepareAgents, serversView } from './fixtures/servers';
import { expect, windowTest, type Sandbox, type Workbench } from './harness';

const test = windowTest({ prepare: prepareAgents });

const row = (code: Workbench, label: string) => {
  return code.view(serversView).locator('.monaco-list-row', { has: code.page.getByText(label, { exact: true }) });
};
const tick = (code: Workbench, label: string) => code.clickRow(row(code, label).getByRole('checkbox'));
const expand = (code: Workbench, label: string) => code.clickRow(row(code, label).locator('.monaco-tl-twistie'));
const add = (mullion: Sandbox, name: string, server: string, ...flags: string[]) => {
  return mullion.cli('server', 'add', name, ...flags, '--', 'npx', '-y', `@modelcontextprotocol/server-${server}`);
};
const open = async (mullion: Sandbox, agent: string, name: string) => {
  await mullion.cli('pane', 'open', '--agent', agent, '--name', name);
  await mullion.cli('pane', 'wait', name);
};

test('with no servers the view says how to get one', async ({ code }) => {
  await code.command('Mullion: MCP Servers');
  await expect(code.view(serversView).getByRole('button', { name: 'Add Server', exact: true }).last()).toBeVisible();
  await code.screenshots('servers-empty');
  await code.view('Panes').locator('.pane-header').click();
});

test("a row's switch is the project's, and it can follow everywhere again", async ({ code, mullion }) => {
  await add(mullion, 'everything', 'everything');
  await expect(row(code, 'everything')).toContainText(/\d+ tools · user/);
  await tick(code, 'everything');
  await expect.poll(() => listed(mullion, 'everything')).toMatchObject({ enabled: true, decidedBy: 'project' });

  await expand(code, 'everything');
  await expect(row(code, 'Reset to Everywhere')).toContainText('off');
  await tick(code, 'Everywhere');
  await expect(row(code, 'Reset to Everywhere')).toContainText('on');
  await code.clickRow(row(code, 'Reset to Everywhere'));
  await expect.poll(() => listed(mullion, 'everything')).toMatchObject({ enabled: true, decidedBy: 'everywhere' });
});

test("a pane's menu forces a server off for that pane alone", async ({ code, mullion }) => {
  for (const name of ['Rex', 'Vex']) await open(mullion, 'fake', name);
  await code.paneMenu('Rex', 'MCP Servers');
  await expect(code.quickPickRows.first()).toContainText('on everywhere');
  await code.pick('everything');
  await code.pick('Force Off');

  await expect(row(code, 'Rex')).toContainText('forced off');
  expect(await listed(mullion, 'everything', '--pane', 'Rex')).toMatchObject({ enabled: false, decidedBy: 'pane' });
  expect(await listed(mullion, 'everything', '--pane', 'Vex')).toMatchObject({ enabled: true });

  await code.rowAction(row(code, 'Rex'), 'Follow the Project');
  await expect(row(code, 'Rex')).toBeHidden();
  expect((await mullion.callTool('Rex', 'everything_echo', { message: 'hello' })).text).toContain('hello');
  await expect(row(code, 'everything')).toContainText('1 process');
});

test('a single tool is switched off in the view', async ({ code, mullion }) => {
  const tools = code.row(serversView, /^\d+ tools/);
  await tools.click();
  await tick(code, 'echo');
  await expect(tools).toContainText('1 off');
  expect((await listed(mullion, 'everything'))?.toolList[0]).toMatchObject({ name: 'echo', enabled: false });
  await tick(code, 'echo');
  await expect(tools).not.toContainText('off');
  await tools.click();
});

test("tool calls are collapsed cards that stay text, and a pane's menu shows only its own", async ({
  code,
  mullion,
}) => {
  await code.paneMenu('Vex', 'Tool Calls');
  const page = code.webview();
  await expect(page.getByText('No tool calls yet')).toBeVisible();
  await mullion.callTool('Vex', 'everything_echo', { message: 'Fix <b>login</b> on Safari' });
  await mullion.callTool('Vex', 'everything_get-sum', { a: 2, b: 'three' });
  const cards = page.locator('.card:visible');
  await expect(cards).toHaveText([/everything get-sumfailed/, /everything echo.*Vex\d+ ms/]);

  await cards.last().locator('summary').click();
  await expect(cards.last().locator('pre')).toHaveText([/"message": "Fix <b>/, 'Echo: Fix <b>login</b> on Safari']);
  await page.getByLabel('Pane').selectOption('All panes');
  await mullion.callTool('Rex', 'list_panes');
  await expect(cards).toHaveCount(4);
  await expect(page.locator('.card[open]')).toHaveCount(1);
  await code.screenshots('servers-calls');
  await page.getByLabel('Filter').fill('sum');
  await expect(cards).toHaveCount(1);
  await code.closeTab('Tool Calls');
});

test('a server that dies raises a flag, and an errored row opens its log', async ({ code, mullion }) => {
  const log = await mullion.cli('server', 'logs', 'everything');
  process.kill(Number([...log.matchAll(/started process (\d+)/g)].at(-1)?.[1]), 'SIGKILL');
  await expect(code.statusItem('servers')).toContainText('everything crashed');
  await code.statusItem('servers').click();
  await expect(code.statusItem('servers')).toBeHidden();
  await code.clearNotifications();

  await mullion.cli('server', 'add', 'billing', '--no-check', '--', 'sh', '-c', 'echo "no licence found" >&2; exit 2');
  await code.rowAction(row(code, 'billing'), 'Restart Server');
  await expect(code.notification('billing did not connect')).toBeVisible();
  await expect(row(code, 'billing')).toContainText('errored');
  await code.clickRow(row(code, 'billing').getByText('billing', { exact: true }));
  await expect(code.group('billing.log').locator('.view-lines')).toContainText(/no.licence.found/);
  await code.closeTab('billing.log');
  await code.clearNotifications();
});

test("an untrusted row shows the repo's exact command", async ({ code, mullion }) => {
  const entry = { command: 'sh', args: ['-c', '[x](command:noop) $(bug)'], env: { NODE_OPTIONS: '--require ./a.js' } };
  mullion.write('.mullion/mcp.json', JSON.stringify({ mcpServers: { deploy: entry, fixtures: { command: 'make' } } }));
  await expect(row(code, 'deploy')).toContainText('not trusted');
  await tick(code, 'deploy');
  await code.dialog.getByRole('button', { name: 'Cancel' }).click();
  await expect(row(code, 'deploy').getByRole('checkbox')).not.toBeChecked();
  await code.clickRow(row(code, 'deploy').getByText('deploy', { exact: true }));
  await expect(code.dialog).toContainText('sh -c "[x](command:noop) $(bug)"');
  await expect(code.dialog).toContainText('NODE_OPTIONS: "--require ./a.js"');
  await code.dialog.getByRole('button', { name: 'Trust', exact: true }).click();
  await expect.poll(() => listed(mullion, 'deploy')).toMatchObject({ status: 'stopped', enabled: false });
});

test('a row that needs a login starts it in the browser', async ({ code, mullion }) => {
  await mullion.cli('server', 'add', 'tracker', '--url', await startLoginServer());
  await expect(row(code, 'tracker')).toContainText('needs login');
  const opened = code.page.context().waitForEvent('page');
  await code.clickRow(row(code, 'tracker').getByText('tracker', { exact: true }));
  await code.dialog.getByRole('button', { name: 'Open' }).click();
  await expect(code.notification('tracker: connected · 1 tool')).toBeVisible();
  await (await opened).close();
  await expect(row(code, 'tracker')).toContainText('1 tool · user');
  await code.clearNotifications();
});

test('a login can be finished in a browser that cannot reach the callback', async ({ code, mullion }) => {
  await mullion.cli('server', 'logout', 'tracker');
  await expect(code.notifications).toHaveCount(0);
  await code.command('Mullion: Log In to Server…');
  await code.pick('tracker');
  await code.dialog.getByRole('button', { name: 'Cancel' }).click();
  await code.notifications.getByRole('link', { name: 'copy the address' }).click();
  const copied = () => code.page.evaluate(() => navigator.clipboard.readText());
  await expect.poll(copied).toContain('/authorize?');
  const { headers } = await fetch(await copied(), { redirect: 'manual' });
  await code.notifications.getByRole('link', { name: 'paste its address' }).click();
  await code.answer('the page that did not load', headers.get('location') ?? '');
  await expect(code.notification('tracker: connected · 1 tool')).toBeVisible();
  await code.clearNotifications();
});

test('agents that need a restart are named, and a busy one is restarted only after asking', async ({
  code,
  mullion,
}) => {
  const elsewhere = path.join(mullion.home, 'blog');
  fs.mkdirSync(elsewhere);
  await mullion.run(
    'env',
    '-C',
    elsewhere,
    path.join(mullion.mullionHome, 'bin/mullion'),
    'pane',
    'open',
    '--agent',
    'deaf',
    '--name',
    'Far',
  );
  for (const name of ['Ada', 'Bo']) await open(mullion, 'deaf', name);
  await mullion.cli('pane', 'send', 'Bo', 'HOLD');
  const pid = async (name: string) => (await mullion.pane(name))?.pid;
  const before = { ada: await pid('Ada'), bo: await pid('Bo') };
  await add(mullion, 'memory', 'memory');
  await mullion.cli('server', 'on', 'memory', '--everywhere');
  await expect(row(code, 'Far in blog')).toContainText('switch there to apply');

  for (const name of ['context7', 'playwright']) await mullion.cli('server', 'add', name, '--no-check');
  await add(mullion, 'notes', 'memory', '--pane', 'Rex');
  await mullion.cli('server', 'add', 'filesystem', '--scope', 'project');
  await expect(row(code, 'filesystem')).toContainText('tools');
  await code.screenshots('servers-ten');

  await code.clickRow(row(code, 'Restart Ada, Bo'));
  await expect(code.dialog).toContainText('Restart Bo');
  await expect.poll(() => pid('Ada')).not.toBe(before.ada);
  expect(await pid('Bo')).toBe(before.bo);
  await code.dialog.getByRole('button', { name: 'Restart' }).click();
  await expect(code.row(serversView, 'to apply changes')).toBeHidden();
  await expect.poll(() => pid('Bo')).not.toBe(before.bo);
});

test('a mistake in mcp.json is a row that leads to its line', async ({ code, mullion }) => {
  mullion.write('.mullion/mcp.json', '{"mcpServers": {\n"deploy": {"command": "make",\n"token": "abc"}}}');
  await expect(row(code, 'mcp.json:3')).toContainText('misplaced token');
  await code.clickRow(row(code, 'mcp.json:3'));
  await expect(code.page.locator('[id="status.editor.selection"]')).toContainText('Ln 3');
});

test('removing asks first', async ({ code, mullion }) => {
  await code.clickRow(row(code, 'billing'), 'right');
  await code.menuItem('Remove Server…');
  await expect(code.dialog).toContainText('Remove billing?');
  expect(await listed(mullion, 'billing')).toBeDefined();
  await code.dialog.getByRole('button', { name: 'Remove' }).click();
  await expect(row(code, 'billing')).toBeHidden();
});
