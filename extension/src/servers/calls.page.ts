import type { ToolCall } from '../api.gen';
import type { CallsUpdate, CallsWish } from './calls';
import './calls.css';
import { element } from '../host/dom';
import { extension } from './channel';

const post = (wish: CallsWish) => extension.postMessage(wish);

const panes = element('select', { ariaLabel: 'Pane', onchange: () => post({ pane: panes.value }) });
const search = element('input', { type: 'text', ariaLabel: 'Filter', placeholder: 'Filter', oninput: filter });
const list = element('main');
const empty = element('p', { className: 'empty', hidden: true });
document.body.append(element('header', {}, panes, search), list, empty);

/** A card lives as long as its call is listed, so that it stays open and keeps a selection. */
let cards = new Map<string, { card: HTMLElement; text: string }>();

window.addEventListener('message', ({ data }: MessageEvent<CallsUpdate>) => {
  const choices = [{ id: '', name: 'All panes' }, ...data.panes];
  if (panes.textContent !== choices.map(({ name }) => name).join('')) {
    panes.replaceChildren(...choices.map(({ id, name }) => element('option', { value: id }, name)));
  }
  panes.value = data.pane;

  const before = cards;
  cards = new Map();
  for (const call of data.calls) {
    const key = `${call.id} ${call.time}`;
    const text = [call.server, call.tool, call.arguments, call.result].join(' ').toLowerCase();
    cards.set(key, before.get(key) ?? { card: cardOf(call), text });
  }
  for (const [key, { card }] of before) if (!cards.has(key)) card.remove();
  for (const [i, { card }] of [...cards.values()].entries()) {
    if (list.children[i] !== card) list.insertBefore(card, list.children[i] ?? null);
  }
  filter();
});
post({});

function filter(): void {
  const wanted = search.value.trim().toLowerCase();
  for (const { card, text } of cards.values()) card.hidden = !text.includes(wanted);
  empty.hidden = [...cards.values()].some(({ card }) => !card.hidden);
  empty.textContent =
    cards.size > 0 ? 'No call matches the filter.' : 'No tool calls yet. They appear here as agents make them.';
}

function cardOf(call: ToolCall): HTMLElement {
  const span = (className: string, text: string) => element('span', { className }, text);
  const time = new Date(call.time);
  const summary = element(
    'summary',
    {},
    span('name', ''),
    call.failed && span('failure', 'failed'),
    span('preview code', call.arguments === '{}' ? '' : call.arguments.slice(0, 200)),
    span('pane', call.paneName || 'closed pane'),
    span('duration', call.millis < 1000 ? `${Math.ceil(call.millis)} ms` : `${(call.millis / 1000).toFixed(1)} s`),
    element('time', { title: time.toLocaleString() }, time.toTimeString().slice(0, 8)),
  );
  summary.firstElementChild?.append(span('server', `${call.server} `), call.tool);
  const card = element('details', { className: 'card' }, summary);
  const section = (title: string, text: string) =>
    element('section', {}, element('h2', {}, title), element('pre', {}, text));
  const open = () =>
    card.append(section('Arguments', indent(call.arguments || '{}')), section('Response', response(call.result)));
  card.addEventListener('toggle', open, { once: true });
  return card;
}

/** A result that is only text reads best as that text. */
function response(result: string): string {
  try {
    const { content } = JSON.parse(result) as { content: { type: string; text: string }[] };
    if (content.length > 0 && content.every(({ type }) => type === 'text'))
      return content.map(({ text }) => text).join('\n');
  } catch {
    // It is an error's message, or has been cut short.
  }
  return result.startsWith('{') ? indent(result) : result;
}

/** Lays JSON out without parsing it, which would round big numbers and fail on a text that has been cut short. */
function indent(json: string): string {
  let depth = 0;
  const line = () => `\n${'  '.repeat(Math.min(Math.max(depth, 0), 20))}`;
  return json.replace(/"(?:[^"\\]|\\.)*"?|\{\}|\[\]|[{}[\],:]|\s+/g, (token) => {
    if (token === '{' || token === '[') return (depth++, token + line());
    if (token === '}' || token === ']') return (depth--, line() + token);
    if (token === ',') return token + line();
    return token === ':' ? ': ' : token.trim();
  });
}
