import fs from 'node:fs';
import path from 'node:path';
import { listed, prepareAgents, reference, serversView } from './fixtures/servers';
import { expect, windowTest, type Sandbox, type Workbench } from './harness';

const test = windowTest({ prepare: prepareAgents, files: { 'notes.txt': '' } });

const settings = (mullion: Sandbox) => fs.readFileSync(path.join(mullion.mullionHome, 'mcp.json'), 'utf8');
const press = (code: Workbench, name: string) => code.webview().getByRole('button', { name }).click();

async function openForm(code: Workbench, item = 'Paste or Enter a Server…') {
  await code.command('Mullion: Add Server…');
  await code.quickInput.fill(item);
  await code.pick(item);
  return code.webview();
}

test('a server from the catalog is validated, and switched on only by its button', async ({ code, mullion }) => {
  await code.command('Mullion: MCP Servers');
  await expect(code.view(serversView).locator('.welcome-view:focus-within')).toBeVisible();
  const form = await openForm(code, 'filesystem');
  await press(code, 'Connect and Add');
  await expect(form.getByRole('status')).toHaveText(/filesystem: connected · \d+ tools/);
  expect(await listed(mullion, 'filesystem')).toMatchObject({ enabled: false, share: 'worktree' });
  await code.screenshots('servers-form-connected');
  await press(code, 'Switch On for This Project');
  await expect(code.row(serversView, 'filesystem').getByRole('checkbox')).toBeChecked();
  await expect(code.tab('Add filesystem')).toBeHidden();
});

test('a pasted snippet fills the form, and its keys are masked and kept out of mcp.json', async ({ code, mullion }) => {
  const form = await openForm(code);
  await expect(form.getByLabel('Paste a snippet')).toBeFocused();
  await code.screenshots('servers-form-empty');
  await form.getByLabel('Paste a snippet').fill('{"mcpServers": {\n"a": {"command": "x"\n"args": []}}}');
  await expect(form.getByRole('alert')).toContainText('line 3');

  const env = { API_KEY: '<YOUR_KEY>', ACCOUNT: 'pasted-secret' };
  const npx = (name: string) => ({ command: 'npx', args: ['-y', `@modelcontextprotocol/server-${name}`] });
  const servers = { 'Acme Tools': { ...npx('everything'), env }, memory: npx('memory') };
  await form.getByLabel('Paste a snippet').fill(`\`\`\`json\n"mcpServers": ${JSON.stringify(servers)},\n\`\`\``);
  await expect(form.getByLabel('Name', { exact: true })).toHaveValue('Acme-Tools');
  await expect(form.getByLabel('Paste a snippet')).toBeEmpty();
  await expect(form.getByLabel('variable value')).toHaveAttribute('type', 'password');
  await expect(form.getByLabel('API_KEY')).toHaveAttribute('type', 'password');
  await form.getByLabel('API_KEY').fill('typed-secret');
  await form.getByLabel("checkout's files").selectOption('all');
  await code.screenshots('servers-form');
  await form.getByLabel('API_KEY').press('Enter');

  await press(code, 'Next: memory');
  await form.getByLabel('Scope').selectOption('This project');
  await press(code, 'Connect and Add');
  await press(code, 'Leave Off');
  await expect(code.row(serversView, 'memory')).toContainText('tools');
  expect(await listed(mullion, 'Acme-Tools')).toMatchObject({ scope: 'user', share: 'all', enabled: false });
  expect(await listed(mullion, 'memory')).toMatchObject({ scope: 'project', share: 'worktree' });
  expect(settings(mullion)).not.toMatch(/-secret|YOUR_KEY/);
});

test('editing keeps the saved keys without showing them', async ({ code, mullion }) => {
  await code.rowAction(code.row(serversView, 'Acme-Tools'), 'Edit Server…');
  const form = code.webview();
  await expect(form.getByLabel('variable value')).toHaveCount(2);
  await expect(form.getByLabel('variable value').first()).toBeEmpty();
  await form.getByLabel('variable value').first().fill('another-account');
  await press(code, 'Connect and Save');
  await press(code, 'Switch On for This Project');
  await expect(code.tab('Edit')).toBeHidden();

  await mullion.cli('pane', 'open', '--agent', 'fake', '--name', 'Rex');
  const { text } = await mullion.callTool('Rex', 'Acme-Tools_get-env');
  expect(JSON.parse(text)).toMatchObject({ API_KEY: 'typed-secret', ACCOUNT: 'another-account' });
});

test('validation can be cancelled, and a failure shows the real error with the link for a key', async ({
  code,
  mullion,
}) => {
  await code.openFile('notes.txt');
  const form = await openForm(code, 'brave-search');
  await form.getByLabel('API key').fill('wrong-key');
  mullion.script('slow', 'exec sleep 600');
  await form.getByLabel('Command').fill('slow');
  await press(code, 'Connect and Add');
  await expect(form.getByRole('status')).toContainText('Connecting to brave-search');
  await press(code, 'Cancel');
  await expect(form.getByRole('status')).toContainText('Nothing was saved');

  mullion.script('strict', 'echo "<b>401</b>: $BRAVE_API_KEY is not valid" >&2; exit 1');
  await form.getByLabel('Command').fill('strict');
  await press(code, 'Connect and Add');
  await expect(form.getByRole('status')).toContainText('<b>401</b>: [redacted] is not valid');
  await expect(form.getByRole('status').getByRole('link')).toHaveAttribute('href', /brave\.com/);
  expect(await listed(mullion, 'brave-search')).toBeUndefined();
  await code.screenshots('servers-form-error');

  await press(code, 'Save Anyway');
  await press(code, 'Leave Off');
  expect(await listed(mullion, 'brave-search')).toMatchObject({ enabled: false });
});

test("another tool's server is imported", async ({ code, mullion }) => {
  mullion.write(
    '../.cursor/mcp.json',
    JSON.stringify({ mcpServers: { recall: { command: 'node', args: [reference('memory')] } } }),
  );
  await code.command('Mullion: Import Servers…');
  await expect(code.quickPickRows).toHaveText([/recallCursor/]);
  await code.pick('recall');
  await code.page.keyboard.press('Enter');
  await code
    .notification(/recall: connected · \d+ tools/)
    .getByRole('button', { name: 'Switch On' })
    .click();
  await expect.poll(() => listed(mullion, 'recall')).toMatchObject({ enabled: true });
});

test("an agent's request leaves the keyboard alone, and installs only what the user accepts", async ({
  code,
  mullion,
}) => {
  await code.openFile('notes.txt');
  const wish = { name: 'diary', command: 'node', args: [reference('memory')] };
  const declined = mullion.callTool('Rex', 'add_mcp_server', wish);
  await expect(code.webview().getByRole('heading')).toHaveText('Rex asks to add diary');
  await code.page.keyboard.type('still typing');
  await code.page.keyboard.press('Control+S');
  await expect.poll(() => fs.readFileSync(path.join(mullion.folder, 'notes.txt'), 'utf8')).toBe('still typing');
  await code.screenshots('servers-request');
  await press(code, 'Decline');
  expect(await declined).toMatchObject({ isError: true });
  expect(await listed(mullion, 'diary')).toBeUndefined();

  const accepted = mullion.callTool('Rex', 'add_mcp_server', wish);
  await press(code, 'Connect and Add');
  await press(code, 'Switch On for Rex');
  expect((await accepted).text).toContain('It is on for you');
});
