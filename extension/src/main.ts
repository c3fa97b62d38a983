import * as vscode from 'vscode';
import * as browser from './browser';
import * as editor from './editor';
import { Host } from './host';
import * as knowledge from './knowledge';
import * as mail from './mail';
import * as panes from './panes';
import * as servers from './servers';
import * as welcome from './welcome';

const features = [panes, mail, editor, browser, servers, knowledge, welcome];

export function activate(context: vscode.ExtensionContext): void {
  const start = () => {
    const host = new Host(context);
    for (const feature of features) feature.activate(host);
    host.daemon.start();
  };
  if (vscode.workspace.isTrusted) start();
  else context.subscriptions.push(vscode.workspace.onDidGrantWorkspaceTrust(start));
}
