import * as vscode from 'vscode';
import type { Settings } from '../api.gen';
import type { Host } from '../host';

const meanings: Record<keyof Settings, string> = {
  pairMessagesPerMinute: 'Messages between two agents in a minute',
  messagesWithoutUser: 'Messages in a workspace with no input from you',
  maxAgentPanes: 'Panes that agents may have open in a workspace',
};

/** Edits one of the daemon's limits on agents. They hold in every window, and without one, so the daemon keeps them. */
export async function changeLimits({ daemon }: Host): Promise<void> {
  const settings = await daemon.request('mullion/settings/get', {});
  const limits = Object.entries(meanings).map(([name, label]) => ({
    name,
    label,
    description: String(settings[name as keyof Settings]),
  }));
  const limit = await vscode.window.showQuickPick(limits, { placeHolder: 'Change which limit?' });
  if (!limit) return;
  const value = await vscode.window.showInputBox({
    title: limit.label,
    value: limit.description,
    validateInput: (text) => (/^\s*\d{1,6}\s*$/.test(text) ? undefined : 'Enter a whole number.'),
  });
  if (value) await daemon.request('mullion/settings/set', { name: limit.name, value: Number(value) });
}
