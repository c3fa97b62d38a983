import { expect, fakeAgent, windowTest, type Sandbox, type Workbench } from './harness';

const test = windowTest({
  prepare: fakeAgent.install,
  files: {
    'shop.html': `<!doctype html><title>Shop</title>
<style>body { margin: 0; font: 16px sans-serif; height: 3000px } body > * { position: absolute; left: 20px; margin: 0 }</style>
<h1 style="top: 20px">Checkout</h1>
<input style="top: 80px; height: 30px" aria-label="Name" placeholder="Name">
<button style="top: 140px; height: 30px" onclick="if (confirm('Pay <b>now</b>?')) this.textContent = 'Paid'">Pay</button>
<script>onscroll = () => console.log('scrolled')</script>`,
    'thanks.html': '<h1>Thanks</h1>',
  },
});

const read = (mullion: Sandbox, tool = 'read_browser_page') =>
  expect.poll(async () => (await mullion.callTool('Vex', tool)).text);
const picture = (code: Workbench) => code.webview().getByRole('img');
const address = (code: Workbench) => code.webview().getByLabel('Address');

test("the user sees the agent's page, and types, clicks and scrolls in it", async ({ code, mullion }) => {
  await code.openFile('shop.html');
  await fakeAgent.open(mullion, 'Vex');
  await expect(code.tab('Vex')).toBeVisible();
  await mullion.callTool('Vex', 'open_in_browser', { url: 'shop.html' });
  await expect(address(code)).toHaveValue(/shop.html$/);
  const stage = await code
    .webview()
    .locator('main')
    .evaluate((main) => `${main.clientWidth}x${main.clientHeight}`);
  await read(mullion).toContain(`Viewport: ${stage}`);
  await expect.poll(() => picture(code).evaluate((image) => `${image.clientWidth}x${image.clientHeight}`)).toBe(stage);

  await picture(code).click({ position: { x: 40, y: 95 } });
  await code.page.keyboard.type('Ada Lx');
  await code.page.keyboard.press('Backspace');
  await code.page.keyboard.insertText('世界');
  await read(mullion).toContain('textbox "Name" value="Ada L世界"');
  await code.page.keyboard.press('Control+a');
  await code.page.keyboard.press('Control+c');
  await expect.poll(() => code.page.evaluate(() => navigator.clipboard.readText())).toBe('Ada L世界');
  await code.page.keyboard.press('End');
  await code.page.keyboard.press('Control+v');
  await read(mullion).toContain('value="Ada L世界Ada L世界"');

  await picture(code).click({ position: { x: 35, y: 155 } });
  await expect(code.webview().getByRole('alertdialog')).toContainText('Pay <b>now</b>?');
  await code.screenshots('browser-dialog');
  await code.webview().getByRole('button', { name: 'OK' }).click();
  await read(mullion).toContain('button "Paid"');
  await code.screenshots('browser');

  await picture(code).hover();
  await code.page.mouse.wheel(0, 300);
  await read(mullion, 'read_browser_console').toContain('scrolled');
});

test('the address bar keeps to the same places as the agent', async ({ code, mullion }) => {
  await address(code).fill(mullion.write('../private.html', 'mine'));
  await address(code).press('Enter');
  await expect(code.notification('inside the workspace')).toBeVisible();
  await address(code).fill('thanks.html');
  await address(code).press('Enter');
  await read(mullion).toContain('heading "Thanks"');
  await expect(address(code)).toHaveValue(/^file:.*thanks.html$/);
  await code.webview().getByRole('button', { name: 'Back' }).click();
  await read(mullion).toContain('heading "Checkout"');
});

test('the tab survives a reload, comes back when asked for, and goes with its pane', async ({ code, mullion }) => {
  await code.reload();
  await expect(picture(code)).toBeVisible();
  await code.tab('Browser · Vex').click({ button: 'middle' });
  await expect(code.tab('Browser')).toHaveCount(0);
  await code.paneMenu(/^Vex/, 'Show Browser Page');
  await expect(address(code)).toHaveValue(/shop.html$/);
  await code.closeTab('Browser');
  await mullion.callTool('Vex', 'open_in_browser', { url: 'thanks.html' });
  await expect(address(code)).toHaveValue(/thanks.html$/);
  await expect(code.tab('Browser')).toHaveCount(1);
  await mullion.cli('pane', 'close', 'Vex', '--force');
  await expect(code.tab('Browser')).toHaveCount(0);
});
