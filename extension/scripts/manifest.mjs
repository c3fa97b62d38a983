// Builds the extension's manifest from package.json and each feature's contributes.json.
import fs from 'node:fs';
import path from 'node:path';

/** @typedef {Record<string, unknown>} Json */
/** @typedef {{ command: string, group: string }} MenuItem */

/**
 * A feature lists an item under one of these names, and it appears in all of a pane's menus: its ⋯ button, its tab
 * and its row. `tabs` is the context key that lists the tabs it applies to, and `row` matches a row's contextValue.
 */
const paneMenus = {
  'mullion.pane': { tabs: 'mullion.paneTabs', row: '/^pane /' },
  'mullion.agentPane': { tabs: 'mullion.agentTabs', row: '/^pane agent /' },
};

/** @param {string} root the extension's folder */
export function manifest(root) {
  const base = readJson(path.join(root, 'package.json'));
  const contributes = fs
    .readdirSync(path.join(root, 'src'))
    .map((feature) => path.join(root, 'src', feature, 'contributes.json'))
    .filter((file) => fs.existsSync(file))
    .map(readJson)
    .reduce(merge, readJson(path.join(root, 'contributes.json')));

  const commands = /** @type {Json[]} */ (contributes.commands ?? []);
  contributes.commands = commands.map((command) => ({
    category: 'Mullion',
    enablement: 'isWorkspaceTrusted',
    ...command,
  }));
  const views = /** @type {{ mullion: Json[] }} */ (contributes.views);
  views.mullion = views.mullion
    .map((view) => /** @type {Json} */ ({ when: 'isWorkspaceTrusted', ...view }))
    .sort((a, b) => Number(a.visibility === 'collapsed') - Number(b.visibility === 'collapsed'));
  contributes.menus = Object.entries(/** @type {Record<string, MenuItem[]>} */ (contributes.menus ?? {}))
    .map(([menu, items]) => expandPaneMenu(menu, items))
    .reduce(merge, {});
  const menus = /** @type {Record<string, MenuItem[]>} */ (contributes.menus);
  menus['view/item/context'] = withButtonsInMenus(menus['view/item/context'] ?? []);

  const buildOnly = ['scripts', 'prettier', 'dependencies', 'devDependencies'];
  return { ...Object.fromEntries(Object.entries(base).filter(([key]) => !buildOnly.includes(key))), contributes };
}

/** @type {(menu: string, items: MenuItem[]) => Json} */
function expandPaneMenu(menu, items) {
  if (!(menu in paneMenus)) return { [menu]: items };
  const { tabs, row } = paneMenus[/** @type {keyof typeof paneMenus} */ (menu)];
  // VS Code sorts groups by name, so the prefix puts ours above its own.
  const place = (/** @type {string} */ when) => items.map((item) => ({ ...item, group: `0_${item.group}`, when }));
  const onTab = place(`resourceScheme == vscode-terminal && resourcePath in ${tabs}`);
  return {
    'editor/title': onTab,
    'editor/title/context': onTab,
    'view/item/context': place(`view == mullion.panes && viewItem =~ ${row}`),
  };
}

/**
 * Lists each of a row's buttons in its context menu too, where the keyboard finds it by name.
 * @type {(items: MenuItem[]) => MenuItem[]}
 */
function withButtonsInMenus(items) {
  const isButton = (/** @type {MenuItem} */ { group }) => group.startsWith('inline');
  const unlisted = items.filter(({ command }) => items.every((item) => item.command !== command || isButton(item)));
  return [...items, ...unlisted.map((item) => ({ ...item, group: item.group.replace('inline', 'navigation') }))];
}

/**
 * Joins arrays and merges objects, at any depth.
 * @type {(into: Json, from: Json) => Json}
 */
function merge(into, from) {
  for (const [key, value] of Object.entries(from)) {
    const present = into[key];
    if (present === undefined) into[key] = value;
    else if (Array.isArray(present)) into[key] = present.concat(value);
    else if (typeof present === 'object') merge(/** @type {Json} */ (present), /** @type {Json} */ (value));
    else throw new Error(`two contributes.json files set "${key}"`);
  }
  return into;
}

/** @type {(file: string) => Json} */
function readJson(file) {
  /** @type {unknown} */
  const parsed = JSON.parse(fs.readFileSync(file, 'utf8'));
  return /** @type {Json} */ (parsed);
}
