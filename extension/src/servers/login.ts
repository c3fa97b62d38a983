import * as vscode from 'vscode';
import type { Server, ServerRef } from '../api.gen';
import type { Host } from '../host';
import { cancellable, connected } from './actions';

/** Opens a server's login in the user's browser, and waits for it to come back. */
export async function logIn(host: Host, ref: ServerRef): Promise<Server> {
  const server = await cancellable(`Logging in to ${ref.name}…`, async (token) => {
    const login = await host.daemon.request('mullion/server/login', ref, token);
    const done = host.daemon.request('mullion/server/loginWait', login, token);
    void host.guard(() => openLogin(host, ref.name, new URL(login.url)));
    return done;
  });
  host.tell('info', `${server.name}: ${connected(server)}`);
  return server;
}

async function openLogin(host: Host, name: string, url: URL): Promise<void> {
  if (!/^https?:$/.test(url.protocol)) throw new Error(`${name} gave a login address that is not a web page.`);
  const actions: Record<string, () => unknown> = { 'Copy Address': () => vscode.env.clipboard.writeText(url.href) };
  let text = `Finish logging in to ${name} in your browser.`;

  // Over a remote connection the callback listens on the far machine. This forwards its port to the browser's.
  const callback = new URL(url.searchParams.get('redirect_uri') ?? '');
  const forwarded = await vscode.env.asExternalUri(vscode.Uri.parse(callback.origin));
  if (!['localhost', '127.0.0.1'].some((local) => forwarded.authority === `${local}:${callback.port}`)) {
    text += ' If it ends on a page that does not load, paste the address of that page.';
    actions['Paste Address…'] = () => relayCallback(callback);
  }
  host.tell('info', text, actions);
  // A Uri would decode the query and encode it another way. VS Code opens a string as it is.
  await vscode.env.openExternal(url.href as unknown as vscode.Uri);
}

/** For an editor that runs in a browser, and so cannot forward a port. */
async function relayCallback(callback: URL): Promise<void> {
  const address = await vscode.window.showInputBox({
    title: 'The address of the page that did not load',
    ignoreFocusOut: true,
    validateInput: (text) =>
      text.trim().startsWith(`${callback.href}?`) ? undefined : `It starts with ${callback.href}?`,
  });
  if (address) await fetch(address.trim());
}
