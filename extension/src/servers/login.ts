import * as vscode from 'vscode';
import type { Server, ServerRef } from '../api.gen';
import type { Host } from '../host';
import { cancellable, connected } from './progress';

/** The addresses of the logins under way, by server. */
const pending = new Map<string, URL>();

/** Registers the links of a login's notification, which lasts as long as the login does. */
export function registerLoginLinks(host: Host): void {
  host.command('mullion.copyLoginAddress', (name: string) =>
    vscode.env.clipboard.writeText(pending.get(name)?.href ?? ''),
  );
  host.command('mullion.pasteLoginAddress', (name: string) => {
    const url = pending.get(name);
    return url && relayCallback(callbackOf(url));
  });
}

/** Opens a server's login in the user's browser, and waits for it to come back. */
export async function logIn(host: Host, ref: ServerRef): Promise<Server> {
  const server = await cancellable(`Logging in to ${ref.name}`, async (token, say) => {
    const login = await host.daemon.request('mullion/server/login', ref, token);
    const url = new URL(login.url);
    pending.set(ref.name, url);
    void host.guard(() => openLogin(ref.name, url, say));
    try {
      return await host.daemon.request('mullion/server/loginWait', login, token);
    } finally {
      if (pending.get(ref.name) === url) pending.delete(ref.name);
    }
  });
  host.tell('info', `${server.name}: ${connected(server)}`);
  return server;
}

function callbackOf(login: URL): URL {
  return new URL(login.searchParams.get('redirect_uri') ?? '');
}

async function openLogin(name: string, url: URL, say: (message: string) => void): Promise<void> {
  if (!/^https?:$/.test(url.protocol)) throw new Error(`${name} gave a login address that is not a web page.`);
  const link = (label: string, command: string) =>
    `[${label}](command:${command}?${encodeURIComponent(`["${name}"]`)})`;
  let text = `finish in your browser, or ${link('copy the address', 'mullion.copyLoginAddress')}.`;

  // Over a remote connection the callback listens on the far machine. This forwards its port to the browser's.
  const { origin, port } = callbackOf(url);
  const forwarded = await vscode.env.asExternalUri(vscode.Uri.parse(origin));
  if (![`localhost:${port}`, `127.0.0.1:${port}`].includes(forwarded.authority)) {
    text += ` If it ends on a page that does not load, ${link('paste its address', 'mullion.pasteLoginAddress')}.`;
  }
  say(text);
  // A Uri would decode the query and encode it another way. VS Code opens a string as it is.
  await vscode.env.openExternal(url.href as unknown as vscode.Uri);
}

/** For an editor that runs in a browser, and so cannot forward a port. */
async function relayCallback({ href }: URL): Promise<void> {
  const address = await vscode.window.showInputBox({
    title: 'The address of the page that did not load',
    ignoreFocusOut: true,
    validateInput: (text) => (text.trim().startsWith(`${href}?`) ? undefined : `It starts with ${href}?`),
  });
  if (address) await fetch(address.trim());
}
