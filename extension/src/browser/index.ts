import * as vscode from 'vscode';
import { isAgent, pageOptions, type Host } from '../host';
import { spareColumn } from '../host/column';
import { PageTab } from './tab';

const viewType = 'mullion.browser';

/** Shows each agent's browser page in an editor tab, where the user can use it. */
export function activate(host: Host): void {
  const tabs = new Map<string, PageTab>();
  const adopt = (pane: string, panel: vscode.WebviewPanel) => {
    // VS Code revives a tab only when it is shown, and by then the agent may have opened another.
    tabs.get(pane)?.panel.dispose();
    tabs.set(pane, new PageTab(host, pane, panel));
    panel.onDidDispose(() => tabs.delete(pane));
  };
  const create = (pane: string, preserveFocus: boolean) => {
    const place = { viewColumn: spareColumn(), preserveFocus };
    adopt(pane, vscode.window.createWebviewPanel(viewType, 'Browser', place, pageOptions));
  };

  host.daemon.onAsk('mullion/browser/show', async ({ pane, scene }) => {
    await tabs.get(pane)?.show(scene);
    return {};
  });
  host.paneCommand('mullion.showBrowser', { placeHolder: 'Show the browser page of', only: isAgent }, ({ id }) => {
    const tab = tabs.get(id);
    if (tab) tab.panel.reveal();
    else create(id, false);
  });
  host.own(
    host.daemon.onEvent('mullion/browser/opened', ({ pane }) => {
      const tab = tabs.get(pane);
      if (!tab) {
        create(pane, true);
        return;
      }
      const { viewColumn } = tab.panel;
      // In the active group it would cover what the user is typing in.
      if (viewColumn !== vscode.window.tabGroups.activeTabGroup.viewColumn) tab.panel.reveal(viewColumn, true);
      tab.watch();
    }),
    vscode.window.registerWebviewPanelSerializer(viewType, {
      deserializeWebviewPanel(panel, state: { pane?: string } | undefined) {
        if (state?.pane) adopt(state.pane, panel);
        else panel.dispose();
        return Promise.resolve();
      },
    }),
  );
}
