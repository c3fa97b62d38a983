import * as vscode from 'vscode';

/**
 * Loads a page into a webview. The page "servers/form" is src/servers/form.page.ts with the stylesheet that it
 * imports. It starts from an empty body and can run no other script, so data reaches it only as messages.
 */
export function loadPage(context: vscode.ExtensionContext, webview: vscode.Webview, page: string): void {
  const pages = vscode.Uri.joinPath(context.extensionUri, 'pages');
  const address = (type: string) => webview.asWebviewUri(vscode.Uri.joinPath(pages, `${page}.page.${type}`)).toString();
  const own = webview.cspSource;
  webview.options = { enableScripts: true, localResourceRoots: [pages] };
  webview.html = `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src ${own}; style-src ${own}; font-src ${own}; img-src data: blob:">
<link rel="stylesheet" href="${address('css')}">
<script defer src="${address('js')}"></script>
</head>
<body></body>
</html>`;
}
