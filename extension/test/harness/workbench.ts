import { expect, type FrameLocator, type Locator, type Page } from '@playwright/test';
import path from 'node:path';

/** What a user does and sees in one VS Code window. */
export class Workbench {
  readonly quickInput: Locator;
  readonly quickPickRows: Locator;
  readonly notifications: Locator;
  readonly dialog: Locator;
  readonly tabs: Locator;

  constructor(readonly page: Page) {
    this.quickInput = page.locator('.quick-input-widget:visible .quick-input-box input');
    this.quickPickRows = page.locator('.quick-input-widget:visible .quick-input-list .monaco-list-row');
    this.notifications = page.locator('.notifications-toasts .notification-list-item');
    this.dialog = page.locator('.monaco-dialog-box');
    this.tabs = page.locator('.editor-group-container .tab');
  }

  /** Waits until the extension has reached the daemon. */
  async ready(): Promise<void> {
    await expect(this.statusItem('panes')).toBeVisible({ timeout: 120_000 });
  }

  async reload(): Promise<void> {
    const loaded = this.page.waitForEvent('load');
    await this.command('Developer: Reload Window');
    await loaded;
    await this.ready();
  }

  /** Runs a command from the palette, by its whole title. */
  async command(title: string): Promise<void> {
    await this.palette(`>${title}`, title);
  }

  async openFile(name: string): Promise<void> {
    await this.palette(name, path.basename(name));
    await expect(this.tab(path.basename(name))).toBeVisible();
  }

  private async palette(query: string, label: string): Promise<void> {
    await this.page.keyboard.press('F1');
    await this.quickInput.fill(query);
    await this.pick(label);
  }

  /** Chooses the quick pick item with this label. */
  async pick(label: string | RegExp): Promise<void> {
    const name = this.page.locator('.label-name', { hasText: whole(label) });
    await this.quickPickRows.filter({ has: name }).first().click();
  }

  /** Fills in the input box whose title, prompt or placeholder holds `question`, and accepts it. */
  async answer(question: string, text: string): Promise<void> {
    const widget = this.page.locator('.quick-input-widget:visible');
    await expect(widget.getByText(question).or(widget.getByPlaceholder(question)).first()).toBeVisible();
    await this.quickInput.fill(text);
    await this.quickInput.press('Enter');
  }

  /** Pastes into the terminal that has focus. */
  async paste(text: string): Promise<void> {
    await this.page.evaluate((text) => navigator.clipboard.writeText(text), text);
    await this.page.keyboard.press('Control+Shift+V');
  }

  tab(title: string | RegExp): Locator {
    return this.tabs.filter({ has: this.label(title) });
  }

  private label(title: string | RegExp): Locator {
    return this.page.locator('.label-name', { hasText: title });
  }

  /** Clicks a tab, and waits until keys go to its text or terminal. */
  async enter(title: string | RegExp): Promise<void> {
    await this.tab(title).click();
    await this.expectKeysIn(title);
  }

  async expectKeysIn(title: string | RegExp): Promise<void> {
    await expect(this.tab(title)).toHaveClass(/\bactive\b/);
    await expect(this.group(title).locator('.monaco-editor.focused, .xterm.focus')).toBeVisible();
  }

  async closeTab(title: string): Promise<void> {
    await this.tab(title).getByRole('button', { name: 'Close' }).click();
    await expect(this.tab(title)).toBeHidden();
  }

  /** The character that decorates a tab, or "". */
  async badge(title: string): Promise<string> {
    const label = this.tab(title).locator('.tab-label');
    return /^"(.*)"$/.exec(await label.evaluate((node) => getComputedStyle(node, '::after').content))?.[1] ?? '';
  }

  /** The editor group that holds a tab. */
  group(title: string | RegExp): Locator {
    return this.page
      .locator('.editor-group-container')
      .filter({ has: this.page.locator('.tab').filter({ has: this.label(title) }) });
  }

  /** The visible rows of a pane's terminal. */
  terminal(title: string | RegExp): Locator {
    return this.group(title).locator('.xterm-rows');
  }

  /** Chooses an item in the ⋯ menu above a pane. */
  async paneMenu(title: string | RegExp, item: string): Promise<void> {
    await this.group(title).locator('.editor-actions .codicon-toolbar-more').click();
    await this.menuItem(item);
  }

  async menuItem(label: string): Promise<void> {
    // Menus ignore the mouse button for a moment after they open.
    await this.page.locator('.monaco-menu').getByText(label, { exact: true }).click({ delay: 200 });
  }

  /** A view in the side bar, by its title. */
  view(title: string): Locator {
    return this.page
      .locator('.pane')
      .filter({ has: this.page.locator('.pane-header .title', { hasText: new RegExp(`^(Mullion: )?${title}$`) }) });
  }

  row(view: string, text: string | RegExp): Locator {
    return this.view(view).locator('.monaco-list-row').filter({ hasText: text });
  }

  /** Clicks one of the buttons that a row shows under the pointer. */
  async rowAction(row: Locator, action: string): Promise<void> {
    const button = row.getByRole('button', { name: action });
    await this.atRest(row);
    await expect.poll(() => row.hover().then(() => button.isVisible())).toBe(true);
    await button.click();
  }

  /** Clicks a row of a view, or a part of one. */
  async clickRow(row: Locator, button: 'left' | 'right' = 'left'): Promise<void> {
    await this.atRest(row);
    await row.click({ button });
  }

  /**
   * Waits until a row is shown and its view has stopped changing, as a person does. A redraw gives the rows' elements
   * to other rows and drops clicks, and VS Code has no sign that one is still to come.
   */
  private async atRest(row: Locator): Promise<void> {
    const longerThanARedrawMs = 800;
    await this.page.mouse.move(0, 0); // The last row's tooltip would cover the next.
    await expect(row).toBeVisible();
    await this.page.locator('.part.sidebar').evaluate(async (sideBar, quietMs) => {
      let observer: MutationObserver | undefined;
      await new Promise((resolve) => {
        let timer = setTimeout(resolve, quietMs);
        observer = new MutationObserver(() => {
          clearTimeout(timer);
          timer = setTimeout(resolve, quietMs);
        });
        observer.observe(sideBar, { subtree: true, childList: true, characterData: true });
      });
      observer?.disconnect();
    }, longerThanARedrawMs);
  }

  notification(text: string | RegExp): Locator {
    return this.notifications.filter({ hasText: text });
  }

  async clearNotifications(): Promise<void> {
    await this.command('Notifications: Clear All Notifications');
  }

  /** One of our status bar items, by the id that it was created with. */
  statusItem(id: string): Locator {
    return this.page.locator(`.statusbar-item[id="mullion.mullion.${id}"]`);
  }

  /** The content of the visible webview. */
  webview(): FrameLocator {
    return this.page.locator('iframe.webview.ready:visible').contentFrame().frameLocator('#active-frame');
  }

  async useTheme(kind: 'light' | 'dark'): Promise<void> {
    await this.page.emulateMedia({ colorScheme: kind });
    await expect(this.page.locator(`.monaco-workbench.${kind === 'dark' ? 'vs-dark' : 'vs'}`)).toBeVisible();
  }

  /** Saves NAME-light.png and NAME-dark.png. */
  async screenshots(name: string): Promise<void> {
    for (const theme of ['light', 'dark'] as const) {
      await this.useTheme(theme);
      await this.screenshot(`${name}-${theme}`);
    }
  }

  /** Saves test-results/screens/NAME.png, for a person to look at. */
  async screenshot(name: string, part: Locator | Page = this.page): Promise<void> {
    await part.screenshot({
      animations: 'disabled',
      path: path.join(__dirname, '../../test-results/screens', `${name}.png`),
    });
  }
}

function whole(text: string | RegExp): RegExp {
  return typeof text === 'string' ? new RegExp(`^\\s*${text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')}\\s*$`) : text;
}
