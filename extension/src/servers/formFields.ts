import { element } from '../host/dom';

let lastId = 0;

/** A control under its label, with a hint below. */
export function field(label: string, control: HTMLElement, ...hint: (Node | string)[]): HTMLElement {
  control.id = `field-${++lastId}`;
  const help = hint.length > 0 && element('p', { className: 'hint', id: `hint-${lastId}` }, ...hint);
  if (help) control.setAttribute('aria-describedby', help.id);
  return element('div', { className: 'field' }, element('label', { htmlFor: control.id }, label), control, help);
}

export function textBox(properties: Partial<HTMLInputElement> = {}): HTMLInputElement {
  return element('input', { type: 'text', spellcheck: false, autocomplete: 'off', ...properties });
}

export function button(label: string, className: string, onclick: () => void): HTMLButtonElement {
  return element('button', { type: 'button', className, onclick }, label);
}

export function keyLink(href: string): HTMLAnchorElement {
  return element('a', { href }, `Get a key at ${new URL(href).host}`);
}

/** A masked value. One that is saved stays in the daemon: the box is empty, and gives its reference back. */
export class SecretBox {
  readonly box: HTMLInputElement;
  private readonly saved: string;

  constructor(value = '', ariaLabel: string | null = null) {
    this.saved = /^\$\{secret:[^}]+\}$/.test(value) ? value : '';
    this.box = textBox({
      ariaLabel,
      type: /^(\w+ )?\$\{[^}]+\}$/.test(value) && !this.saved ? 'text' : 'password',
      value: this.saved ? '' : value,
      placeholder: this.saved ? 'Saved. Type to replace it.' : ariaLabel ? 'Value' : '',
    });
  }

  get value(): string {
    return this.box.value || this.saved;
  }
}

/** Rows of a name and a masked value: variables, or headers. */
export class Pairs {
  readonly element: HTMLElement;
  private readonly rows = element('div');
  private readonly pairs = new Map<HTMLInputElement, SecretBox>();
  /** Those whose values the form asks for by themselves. */
  private asked: [string, string][] = [];

  constructor(
    title: string,
    private readonly noun: string,
  ) {
    const add = button(`Add ${noun}`, 'link', () => this.add('', '').focus());
    this.element = element('fieldset', { className: 'field' }, element('legend', {}, title), this.rows, add);
  }

  get value(): Record<string, string> {
    const typed = [...this.pairs].map(([name, { value }]): [string, string] => [name.value.trim(), value]);
    return Object.fromEntries([...this.asked, ...typed.filter(([name, value]) => name || value)]);
  }

  set value(values: Record<string, string>) {
    this.pairs.clear();
    this.rows.replaceChildren();
    this.asked = [];
    for (const [name, value] of Object.entries(values).sort(([a], [b]) => a.localeCompare(b, 'en'))) {
      if (value.includes('${input:')) this.asked.push([name, value]);
      else this.add(name, value);
    }
  }

  private add(name: string, value: string): HTMLInputElement {
    const nameBox = textBox({ value: name, placeholder: 'Name', ariaLabel: `${this.noun} name` });
    const secret = new SecretBox(value, `${this.noun} value`);
    const remove = button('×', 'icon', () => {
      this.pairs.delete(nameBox);
      row.remove();
    });
    remove.title = remove.ariaLabel = `Remove ${name || this.noun}`;
    const row = element('div', { className: 'pair' }, nameBox, secret.box, remove);
    this.pairs.set(nameBox, secret);
    this.rows.append(row);
    return nameBox;
  }
}
