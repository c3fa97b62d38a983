import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type * as vscode from 'vscode';

/**
 * Loads a page into a webview. The page "servers/form" is src/servers/form.page.ts with the stylesheet that it
 * imports. It starts from an empty body and can run no other script, so data reaches it only as messages.
 *
 * Both are inline, so the page has nothing to fetch through VS Code's service worker or over a remote link.
 */
export function loadPage(context: vscode.ExtensionContext, webview: vscode.Webview, page: string): void {
  const source = (type: string) => readFileSync(context.asAbsolutePath(`pages/${page}.page.${type}`), 'utf8');
  const nonce = randomUUID();
  webview.html = `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'nonce-${nonce}'; style-src 'nonce-${nonce}'; img-src data:">
<style nonce="${nonce}">${source('css')}</style>
</head>
<body><script nonce="${nonce}">${source('js')}</script></body>
</html>`;
}

/** What a webview needs for `loadPage`. Changing its options later would load it twice. */
export const pageOptions: vscode.WebviewOptions = { enableScripts: true, localResourceRoots: [] };
