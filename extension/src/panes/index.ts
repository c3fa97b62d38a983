import type { Host } from '../host';
import { registerActions } from './actions';
import { Attention } from './attention';
import { showBadges } from './badges';
import { registerNewPane } from './newPane';
import { registerRecovery } from './recovery';
import { registerSetup } from './setup';
import { showStatus } from './status';
import { keepTitles } from './titles';
import { showPanesView } from './view';

/** Opening panes, seeing what they do and acting on them. */
export function activate(host: Host): void {
  const attention = new Attention(host);
  showPanesView(host, attention);
  showBadges(host, attention);
  showStatus(host, attention);
  keepTitles(host);
  registerNewPane(host);
  registerActions(host);
  registerRecovery(host);
  registerSetup(host);
}
