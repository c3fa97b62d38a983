// Turns the webview's mouse and keyboard events into gestures on the page. It runs in the webview.
import type { BrowserGesture } from '../api.gen';

type Perform = (gesture: BrowserGesture) => void;

function modifiers({ altKey, ctrlKey, metaKey, shiftKey }: MouseEvent | KeyboardEvent): number {
  return Number(altKey) + 2 * Number(ctrlKey) + 4 * Number(metaKey) + 8 * Number(shiftKey);
}

/** `pageWidth` differs from the picture's own while a resize is under way, or when two windows watch. */
export function relayMouse(picture: HTMLElement, pageWidth: () => number, perform: Perform): void {
  const relay = (type: string, event: MouseEvent, button = 'none') => {
    const { left, top, width } = picture.getBoundingClientRect();
    const scale = pageWidth() / width;
    const { deltaX = 0, deltaY = 0 } = event as Partial<WheelEvent>;
    const [x, y] = [(event.clientX - left) * scale, (event.clientY - top) * scale];
    const { buttons, detail: clickCount } = event;
    perform({ mouse: { type, x, y, modifiers: modifiers(event), button, buttons, clickCount, deltaX, deltaY } });
  };
  const buttonOf = (event: MouseEvent) => ['left', 'middle', 'right', 'back', 'forward'][event.button];
  let dragging: string | undefined;

  picture.addEventListener('mousedown', (event) => relay('mousePressed', event, (dragging = buttonOf(event))));
  // A drag goes on, and ends, wherever the pointer is.
  addEventListener('mousemove', (event) => {
    if (dragging || event.target === picture) relay('mouseMoved', event, dragging);
  });
  addEventListener('mouseup', (event) => {
    if (dragging) relay('mouseReleased', event, buttonOf(event));
    dragging = undefined;
  });
  picture.addEventListener('wheel', (event) => relay('mouseWheel', event), { passive: true });
  picture.addEventListener('contextmenu', (event) => event.preventDefault());
}

/** Keys go to a hidden text box, because only a text box gets pastes and composed characters. */
export function relayKeys(box: HTMLTextAreaElement, perform: Perform, copy: () => void): void {
  const relay = (event: KeyboardEvent) => {
    const { key, code, type } = event;
    const shortcut = (event.ctrlKey || event.metaKey) && !event.getModifierState('AltGraph');
    const command = shortcut ? editingCommand(event) : undefined;
    if (shortcut && key === 'c' && type === 'keydown') copy();
    // Other shortcuts, pasting among them, stay VS Code's.
    if (event.isComposing || /^(F\d+|Dead|Process)$/.test(key) || (shortcut && !command && key.length === 1)) return;
    event.preventDefault();
    event.stopPropagation();
    const down = type === 'keydown';
    const text = key === 'Enter' ? '\r' : /^.$/u.test(key) ? key : '';
    perform({
      key: {
        type: down ? 'keyDown' : 'keyUp',
        key,
        code,
        // eslint-disable-next-line @typescript-eslint/no-deprecated -- The page's editing keys work by this number.
        windowsVirtualKeyCode: event.keyCode,
        // A character that took Alt or AltGr to type is still just text.
        modifiers: text && !shortcut ? modifiers(event) & 8 : modifiers(event),
        text: down && !shortcut ? text : '',
        commands: down && command ? [command] : [],
      },
    });
  };
  const flush = () => {
    if (box.value) perform({ text: box.value });
    box.value = '';
  };
  box.addEventListener('keydown', relay);
  box.addEventListener('keyup', relay);
  box.addEventListener('compositionend', flush);
  box.addEventListener('input', (event) => {
    if (!(event as InputEvent).isComposing) flush();
  });
}

/** On macOS these belong to a menu bar, which a headless browser lacks, so they are sent by name. */
function editingCommand({ key, shiftKey }: KeyboardEvent): string | undefined {
  return { a: 'selectAll', y: 'redo', z: shiftKey ? 'redo' : 'undo' }[key.toLowerCase()];
}
