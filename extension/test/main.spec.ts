// The main job, end to end: real Claude Code and Codex in real VS Code, with a scripted model behind them.
import type { Pane } from '../src/api.gen';
import { expect, MockModel, step, tool, windowTest } from './harness';

const cart = `export interface Line {
  name: string;
  price: number;
  quantity: number;
}

export function total(lines: Line[]): number {
  let sum = 0;
  for (const line of lines) {
    sum += line.price * line.quantity;
  }
  return sum;
}

`;

const model = new MockModel();
const test = windowTest({ files: { 'cart.ts': cart }, prepare: (mullion) => model.start(mullion) });

test('agents read the selection, message each other, get their own servers and outlive a reload', async ({
  code,
  mullion,
}) => {
  test.slow();
  const { keyboard } = code.page;

  async function open(agentName: string): Promise<Pane> {
    await code.command('Mullion: New Pane');
    await code.pick(agentName);
    await expect(code.row('Panes', agentName)).toContainText('idle');
    const [pane] = (await mullion.panes()).filter((pane) => pane.agentName === agentName) as [Pane];
    await expect(code.terminal(pane.name)).toBeVisible();
    return pane;
  }

  /** Types a prompt into the pane's tab, as its user would. */
  async function ask(pane: Pane, prompt: string, ...steps: string[]): Promise<void> {
    await expect(code.row('Panes', pane.agentName)).toContainText('idle');
    await code.enter(pane.name);
    await code.paste(model.script(prompt, ...steps));
    await expect.poll(async () => (await mullion.pane(pane.name))?.draft).toBe(true);
    await keyboard.press('Enter');
  }

  await test.step('type unsaved text and select part of it', async () => {
    await code.command('Mullion: Focus on Panes View');
    await expect(code.view('Panes')).toContainText('A pane is a coding agent');
    await code.openFile('cart.ts');
    await code.enter('cart.ts');
    await keyboard.press('Control+End');
    await keyboard.insertText('export const discount = 0.15;');
    await keyboard.press('ArrowLeft');
    for (const key of Array<string>('discount = 0.15'.length).fill('Shift+ArrowLeft')) await keyboard.press(key);
    await expect(code.tab('cart.ts')).toHaveClass(/dirty/);
  });

  const [claude, codex] = await test.step('open two panes from the palette', async () => {
    const panes = [await open('Claude Code'), await open('Codex')] as const;
    await expect(code.group('cart.ts')).toHaveClass(/\bactive\b/);
    await code.screenshot('main-1-panes');
    return panes;
  });

  await test.step('Claude reads the selection and the unsaved buffer', async () => {
    const question = 'Is the value that I selected used anywhere?';
    await ask(
      claude,
      question,
      step.call('get_editor_context'),
      step.call('read_editor_buffer', { path: 'cart.ts' }),
      step.say('Not yet. You selected `discount = 0.15` in cart.ts, which is still unsaved, and `total()` ignores it.'),
    );
    const [context, buffer] = (await model.answered(question)).results;
    expect(context).toContain('discount = 0.15');
    expect(context).not.toContain('export const discount');
    expect(buffer).toContain('export const discount = 0.15;');
    expect(buffer).toMatch(/unsaved/i);
    expect(await mullion.run('git', 'status', '--porcelain')).toBe('');
    await code.screenshot('main-2-selection');
  });

  await test.step('Claude messages Codex while it is busy, and the message arrives once, after the turn', async () => {
    const message = model.script(
      'Please cover the new 15% discount in cart.ts too.',
      step.say('I will add a case for the discount.'),
    );
    const arrivals = () => model.requests(`[message from ${claude.name}, pane ${claude.number}]`);
    const job = 'Which cases should the tests of total() cover?';
    await ask(codex, job, step.hold('tests'), step.say('An empty cart, one line, and several quantities.'));
    await expect(code.row('Panes', 'Codex')).toContainText('busy');
    const handOver = `Tell ${codex.name} to test it as well.`;
    await ask(
      claude,
      handOver,
      step.call('send_prompt', { to: codex.name, message, queue: true }),
      step.say(`${codex.name} is busy, so the message waits for the end of that turn.`),
    );
    expect((await model.answered(handOver)).results[0]).toContain('queued');
    await expect(code.row('Panes', '1 message waiting')).toBeVisible();
    await expect(code.terminal(codex.name)).not.toContainText('discount');
    expect(await arrivals()).toEqual([]);
    await code.screenshot('main-3-waiting');

    await model.release('tests');
    await model.answered(job);
    const { prompt } = await model.answered(`[message from ${claude.name}, pane ${claude.number}]`);
    expect(prompt).toContain(message);
    await expect(code.row('Panes', 'message waiting')).toBeHidden();
    await expect(code.row('Panes', 'Codex')).toContainText('idle');
    expect(await arrivals()).toHaveLength(1);
    await code.screenshot('main-4-delivered');
  });

  await test.step('one pane gets a server from its menu and calls it, and the other cannot', async () => {
    await mullion.cli('server', 'add', 'everything', '--', tool('npm/node_modules/.bin/mcp-server-everything'));
    await code.paneMenu(claude.name, 'MCP Servers');
    await code.pick('everything');
    await code.pick('Force On');
    await keyboard.press('Escape');
    const echo = step.call('everything_echo', { message: 'through the gateway' });
    await ask(claude, 'Use the server.', echo);
    expect((await model.answered('Use the server.')).results[0]).toContain('Echo: through the gateway');

    await ask(codex, 'Try the server.', echo);
    const attempt = await model.answered('Try the server.');
    expect(attempt.tools).not.toContain('everything_echo');
    expect(attempt.results[0]).not.toContain('Echo:');
    await code.screenshot('main-5-server');
  });

  await test.step('both agents are still there after a reload', async () => {
    await code.reload();
    await expect(code.terminal(claude.name)).toContainText('Use the server.');
    await expect(code.terminal(codex.name)).toContainText('Try the server.');
    await expect(code.tabs).toHaveCount(3);
    expect((await mullion.panes()).map(({ pid }) => pid)).toEqual([claude.pid, codex.pid]);
    for (const pane of [claude, codex]) {
      await expect.poll(() => code.badge(pane.name)).toBe('○');
      await ask(pane, `Still there, ${pane.name}?`);
      await model.answered(`Still there, ${pane.name}?`);
    }
    await code.screenshot('main-6-reloaded');
  });
});
