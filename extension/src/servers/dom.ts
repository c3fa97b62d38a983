type Child = Node | string | false | undefined;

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

declare function acquireVsCodeApi(): { postMessage(message: unknown): void };

/** The page's line to the extension. */
export const extension = acquireVsCodeApi();
