// For the scripts of webviews.

/** A missing child is left out, so that one can be written as `condition && child`. */
export type Child = Node | string | false | undefined;

/** Makes an element. A string child is always text. */
export function element<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  properties: Partial<HTMLElementTagNameMap[K]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[K] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child !== false && child !== undefined));
  return made;
}
