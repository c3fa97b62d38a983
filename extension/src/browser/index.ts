import type { Host } from '../host';

/** Shows the preview page. */
export function activate(host: Host): void {
  host.log.trace('browser is active');
}
