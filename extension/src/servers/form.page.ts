import type { Draft, ServerEntry, ServerInput, ServerShare } from '../api.gen';
import { element } from '../host/dom';
import { extension } from './channel';
import './form.css';
import { button, field, keyLink, Pairs, SecretBox, textBox } from './formFields';
import type { FormSetup, FromForm, Outcome, ScopeChoice, Step, ToForm } from './formMessages';

const post = (message: FromForm) => extension.postMessage(message);
const option = (value: string, label: string) => element('option', { value }, label);

const heading = element('h1');
const request = element('section', { className: 'request', hidden: true });
const snippet = element('textarea', { rows: 3, spellcheck: false, placeholder: '{ "mcpServers": { … } }' });
const snippetError = element('p', { className: 'error-text', role: 'alert' });
const snippetField = field('Paste a snippet', snippet, 'From any README. It fills in the fields, for you to check.');
const notes = element('ul', { className: 'notes' });
const name = textBox();
const kind = element('select', {}, option('command', 'A command on this machine'), option('url', 'A URL'));
const command = textBox({ placeholder: 'npx', className: 'code' });
const args = element('textarea', { rows: 2, spellcheck: false, placeholder: '-y\n@scope/package' });
const env = new Pairs('Environment', 'variable');
const url = textBox({ placeholder: 'https://example.com/mcp', className: 'code' });
const headers = new Pairs('Headers', 'header');
const clientId = textBox();
let clientSecret = new SecretBox();
const client = element('details', { className: 'field' });
const questions = element('div');
const scope = element('select');
const share = element(
  'select',
  {},
  option('', 'Let Mullion decide'),
  option('worktree', 'Yes: one process for each checkout'),
  option('all', 'No: one process for all panes'),
  option('pane', 'It keeps state: one process for each pane'),
);
const local = element('div', {}, field('Command', command), field('Arguments', args, 'One on each line.'), env.element);
const remote = element('div', {}, field('URL', url), headers.element, client);
const fields = element(
  'fieldset',
  {},
  snippetField,
  notes,
  questions,
  element('div', { className: 'columns' }, field('Name', name), field('Runs as', kind)),
  local,
  remote,
  element(
    'div',
    { className: 'columns' },
    field('Scope', scope),
    field("Does it work on the checkout's files?", share),
  ),
);
const message = element('div', { role: 'status' });
const buttons = element('div', { className: 'buttons' });
const form = element('form', {}, heading, request, fields, element('footer', {}, message, buttons));

let setup: FormSetup = { drafts: [] };
let scopes: ScopeChoice[] = [];
/** The entry that the fields were filled from, which keeps what they cannot show. */
let source: ServerEntry = {};
let answers = new Map<ServerInput, HTMLInputElement>();

function showKind(): void {
  local.hidden = kind.value !== 'command';
  remote.hidden = !local.hidden;
}

function fill(
  { entry, inputs = [], ...draft }: Pick<Draft, 'name' | 'entry' | 'inputs' | 'notes'>,
  remaining: string[] = [],
): void {
  source = entry;
  snippet.value = snippetError.textContent = ''; // It may hold a key, which the fields mask.
  name.value = draft.name;
  kind.value = entry.url ? 'url' : 'command';
  command.value = entry.command ?? '';
  args.value = entry.args?.join('\n') ?? '';
  args.rows = Math.min(Math.max(args.value.split('\n').length, 2), 10);
  env.value = entry.env ?? {};
  url.value = entry.url ?? '';
  headers.value = entry.headers ?? {};
  share.value = entry.share ?? '';
  clientId.value = entry.oauth?.clientId ?? '';
  clientSecret = new SecretBox(entry.oauth?.clientSecret);
  client.hidden = clientId.value.includes('${input:');
  client.replaceChildren(
    element('summary', {}, 'Your own OAuth client'),
    element('div', { className: 'columns' }, field('Client ID', clientId), field('Client secret', clientSecret.box)),
  );
  const later = remaining.length > 0 ? [`After this one: ${remaining.join(', ')}`] : [];
  const folder = entry.cwd ? [`It starts in ${entry.cwd}`] : [];
  notes.replaceChildren(...[...(draft.notes ?? []), ...folder, ...later].map((note) => element('li', {}, note)));
  ask(inputs, fields.disabled);
  showKind();
  report();
  // An agent's request waits for the user to come to it.
  if (!setup.asker && document.hasFocus()) ([...answers.values()][0] ?? (draft.name ? name : snippet)).focus();
}

function ask(inputs: ServerInput[], afresh: boolean): void {
  const typed = afresh ? {} : values();
  answers = new Map();
  questions.replaceChildren(
    ...inputs.map((input) => {
      const box = textBox({
        type: input.secret ? 'password' : 'text',
        value: typed[input.id] ?? '',
        required: !input.optional && !input.default,
        placeholder: input.optional ? 'Optional' : (input.default ?? ''),
      });
      answers.set(input, box);
      return field(input.label, box, ...(input.link ? [keyLink(input.link)] : []));
    }),
  );
}

function values(): Record<string, string> {
  return Object.fromEntries([...answers].map(([{ id }, box]) => [id, box.value]));
}

function readEntry(): ServerEntry {
  const sharing = share.value ? { share: share.value as ServerShare } : {};
  if (kind.value === 'url') {
    const oauth = { ...source.oauth, clientId: clientId.value.trim(), clientSecret: clientSecret.value };
    return {
      type: source.url ? source.type : undefined,
      url: url.value.trim(),
      headers: headers.value,
      oauth,
      ...sharing,
    };
  }
  // An argument may itself hold a line break, which the box cannot tell apart.
  const untouched = args.value === source.args?.join('\n');
  const lines = args.value.split('\n').map((line) => line.trim());
  return {
    command: command.value.trim(),
    args: untouched ? source.args : lines.filter(Boolean),
    env: env.value,
    cwd: source.cwd,
    ...sharing,
  };
}

function submit(unchecked: boolean): void {
  const where = scopes[scope.selectedIndex];
  if (!where) return;
  const inputs = [...answers.keys()];
  post({
    type: 'submit',
    submission: { name: name.value.trim(), entry: readEntry(), inputs, values: values(), where, unchecked },
  });
}

function report(outcome?: Outcome): void {
  const settled = outcome?.kind === 'busy' || outcome?.saved === true;
  const hadFocus = document.hasFocus();
  fields.disabled = settled;
  message.className = outcome ? `outcome ${outcome.kind}` : '';
  message.replaceChildren(outcome?.text ?? '', ...(outcome?.keyUrl ? ['\n', keyLink(outcome.keyUrl)] : []));
  const steps = Object.entries(outcome?.steps ?? (setup.asker ? { close: 'Decline' } : {})) as [Step, string][];
  buttons.replaceChildren(
    ...(settled
      ? []
      : [element('button', { className: 'primary' }, setup.edit ? 'Connect and Save' : 'Connect and Add')]),
    ...steps.map(([step, label], i) => {
      const run = () => (step === 'saveAnyway' ? submit(true) : post({ type: 'step', step }));
      return button(label, outcome?.saved && i === 0 ? 'primary' : 'secondary', run);
    }),
  );
  if (outcome && hadFocus) buttons.querySelector('button')?.focus();
}

function start(title: string): void {
  const [draft] = setup.drafts;
  heading.textContent = setup.asker ? `${setup.asker} asks to add ${draft?.name ?? 'a server'}` : title;
  if (setup.asker && draft) {
    request.hidden = false;
    request.replaceChildren(
      element('pre', {}, draft.review),
      element(
        'p',
        { className: 'hint' },
        `Nothing runs until you connect. Keys that you type go to this server, not to ${setup.asker}.`,
      ),
    );
  }
  snippetField.hidden = draft !== undefined;
  scope.replaceChildren(...scopes.map(({ label, selected }) => element('option', { selected }, label)));
  name.disabled = scope.disabled = setup.edit !== undefined;
  fill({ name: '', entry: {} });
  document.body.append(form);
  if (!draft) snippet.focus();
}

window.addEventListener('message', ({ data }: MessageEvent<ToForm>) => {
  if (data.type === 'setup') {
    ({ setup, scopes } = data);
    start(data.title);
  } else if (data.type === 'draft') fill(data.draft, data.remaining);
  else if (data.type === 'snippetError') snippetError.textContent = data.text;
  else report(data.outcome);
});

let snippetLength = 0;
const readSnippet = () => {
  if (snippet.value.trim()) post({ type: 'snippet', text: snippet.value });
};
snippet.addEventListener(
  'beforeinput',
  () => (snippetLength = snippet.value.length - (snippet.selectionEnd - snippet.selectionStart)),
);
snippet.addEventListener('input', () => {
  // Half a typed command would parse too, so typing waits until the user leaves the box.
  if (snippet.value.length > snippetLength + 1) readSnippet();
});
snippet.addEventListener('change', readSnippet);
snippetField.append(snippetError);
kind.addEventListener('change', showKind);
form.addEventListener('submit', (event) => {
  event.preventDefault();
  submit(false);
});
post({ type: 'ready' });
