// The webview of a page's tab. It shows pictures of the page, so nothing of the page itself runs in VS Code.
import type { BrowserGesture, BrowserScene } from '../api.gen';
import { element } from '../host/dom';
import { relayKeys, relayMouse } from './input';
import type { Action, Update } from './messages';
import './tab.page.css';

declare function acquireVsCodeApi(): { postMessage(action: Action): void; setState(state: { pane: string }): void };

const vscode = acquireVsCodeApi();
const perform = (gesture: BrowserGesture) => vscode.postMessage({ kind: 'gesture', gesture });

function historyButton(symbol: string, title: string, history: number): HTMLButtonElement {
  return element('button', { textContent: symbol, title, ariaLabel: title, onclick: () => perform({ history }) });
}

function replyButton(textContent: string, accept: boolean): HTMLButtonElement {
  return element('button', { textContent, onclick: () => perform({ reply: { accept, promptText: reply.value } }) });
}

const address = element('input', { ariaLabel: 'Address', spellcheck: false });
const picture = element('img', { alt: 'The page', draggable: false, hidden: true });
const keyboard = element('textarea', { ariaLabel: 'Type into the page' });
const absence = element('p', { className: 'absence' });
const question = element('p', {});
const reply = element('input', { ariaLabel: 'Answer' });
const dialog = element(
  'div',
  { role: 'alertdialog', hidden: true },
  ...[question, reply, replyButton('OK', true), replyButton('Cancel', false)],
);
const stage = element('main', {}, picture, keyboard, absence, dialog);
const buttons = [historyButton('←', 'Back', -1), historyButton('→', 'Forward', 1), historyButton('↻', 'Reload', 0)];
document.body.append(element('nav', {}, ...buttons, address), stage);

let shown: BrowserScene | undefined;

function fit(): void {
  if (stage.clientWidth > 0) perform({ resize: { width: stage.clientWidth, height: stage.clientHeight } });
}

function show(scene: BrowserScene): void {
  if (!shown) fit();
  if (scene.jpeg && scene.jpeg !== shown?.jpeg) picture.src = `data:image/jpeg;base64,${scene.jpeg}`;
  if (scene.url !== shown?.url && !address.matches(':focus')) address.value = scene.url;
  if (scene.dialog && !shown?.dialog) {
    question.textContent = `The page says: ${scene.dialog.message || 'Leave this page?'}`;
    reply.value = scene.dialog.defaultPrompt;
    reply.hidden = scene.dialog.type !== 'prompt';
  }
  dialog.hidden = !scene.dialog;
  picture.hidden = !scene.jpeg;
  absence.textContent = '';
  shown = scene;
}

addEventListener('message', ({ data: update }: MessageEvent<Update>) => {
  if (update.kind === 'pane') vscode.setState({ pane: update.pane });
  else if (update.kind === 'scene') show(update.scene);
  else {
    shown = undefined;
    picture.hidden = dialog.hidden = true;
    absence.textContent = update.text;
  }
});
address.addEventListener('keydown', ({ key }) => {
  if (key !== 'Enter') return;
  vscode.postMessage({ kind: 'navigate', address: address.value });
  keyboard.focus();
});
picture.addEventListener('mousedown', (event) => {
  event.preventDefault();
  keyboard.focus();
});
relayMouse(picture, () => shown?.size.width ?? picture.width, perform);
relayKeys(keyboard, perform, () => vscode.postMessage({ kind: 'copy' }));
new ResizeObserver(fit).observe(stage);
vscode.postMessage({ kind: 'ready' });
