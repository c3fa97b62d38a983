import type { Host } from '../host';

/** The MCP Servers view, its forms and the tool call history. */
export function activate(host: Host): void {
  host.log.trace('servers is active');
}
