import fs from 'node:fs';
import path from 'node:path';
import { Version, type Daemon } from '../src/api.gen';
import { expect, fakeAgent, windowTest } from './harness';
import { repo } from './harness/install';

const test = windowTest({
  async prepare(mullion) {
    const source = path.join(repo, 'server/api/api.go');
    const older = mullion.write('../api.go', fs.readFileSync(source, 'utf8').replace(`"${Version}"`, '"0.0.1"'));
    const overlay = mullion.write('../overlay.json', JSON.stringify({ Replace: { [source]: older } }));
    const binary = path.join(mullion.home, 'older');
    await mullion.run('go', '-C', repo, 'build', '-overlay', overlay, '-o', binary, './cmd/mullion');
    await mullion.run(binary, 'pane', 'open', '--agent', 'shell', '--name', 'Ada');
    await fakeAgent.install(mullion);
    await mullion.run(binary, 'pane', 'open', '--agent', 'fake', '--name', 'Bo');
    await mullion.run(binary, 'pane', 'wait', 'Bo');
    await mullion.run(binary, 'pane', 'send', 'Bo', 'HOLD');
    await mullion.run(binary, 'pane', 'send', 'Bo', 'After the update', '--queue');
  },
});

test('an older daemon keeps its panes running until the user restarts it', async ({ code, mullion }) => {
  const version = async () => (await mullion.json<Daemon>('daemon', 'status')).version;
  const offer = code.notification('still run on Mullion 0.0.1');
  await expect(offer).toBeVisible();
  expect(await version()).toBe('0.0.1');
  expect(await mullion.pane('Ada')).toMatchObject({ state: 'running' });
  expect(await mullion.pane('Bo')).toMatchObject({ state: 'busy', waiting: 1 });

  await offer.getByRole('button', { name: 'Restart Mullion' }).click();
  await code.dialog.getByRole('button', { name: 'Restart' }).click();
  await expect(code.terminal('Ada')).toContainText('shop');
  expect(await version()).toBe(Version);
  await expect(code.tab('Bo')).toBeVisible();
  await expect.poll(() => fakeAgent.prompts(mullion, 'Bo')).toContainEqual(expect.stringContaining('After the update'));
  expect(await fakeAgent.resumed(mullion, 'Bo')).toEqual(['', expect.stringMatching(/./)]);
  await expect(code.notifications).toHaveCount(0);
});
