import type { BrowserGesture, BrowserScene } from '../api.gen';

/** From the extension to the webview. */
export type Update =
  | { kind: 'pane'; pane: string }
  | { kind: 'scene'; scene: BrowserScene }
  /** There is no page to show, and this is why. */
  | { kind: 'absent'; text: string };

/** From the webview to the extension. */
export type Action =
  | { kind: 'ready' }
  | { kind: 'gesture'; gesture: BrowserGesture }
  | { kind: 'navigate'; address: string }
  | { kind: 'copy' };
