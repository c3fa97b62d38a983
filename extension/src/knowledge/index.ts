import type { Host } from '../host';

/** Memory, skills and a pane's changes. */
export function activate(host: Host): void {
  host.log.trace('knowledge is active');
}
