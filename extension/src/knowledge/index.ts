import type { Host } from '../host';
import { activateChanges } from './changes';
import { activateMemory } from './memory';
import { activateSkills } from './skills';
import { activateView } from './view';

/** Memory, skills and a pane's changes. */
export function activate(host: Host): void {
  activateView(host);
  activateMemory(host);
  activateSkills(host);
  activateChanges(host);
}
