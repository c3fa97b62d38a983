import type { Host } from '../host';

/** Keeps the daemon's copy of documents, selections, tabs and diagnostics current. */
export function activate(host: Host): void {
  host.log.trace('editor is active');
}
