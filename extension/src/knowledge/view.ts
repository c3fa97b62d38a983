import path from 'node:path';
import * as vscode from 'vscode';
import type { Memory, Project, Skill } from '../api.gen';
import { amber, errorMessage, icon, isAgent, oneLine, plain, RowView, type Host, type ViewRow } from '../host';
import { attribution } from './memory';
import { manifestName } from './skills';

const newestShown = 15;
const warning = icon('warning', amber);

interface Row extends ViewRow {
  project: Project;
  memory?: Memory;
  skill?: Skill;
}

export function activateView(host: Host): void {
  const view = new RowView<Row>(host, 'mullion.knowledge');
  let loads = 0;
  const refresh = () => {
    if (!view.tree.visible || !host.daemon.info) return;
    const load = ++loads;
    sections(host).then(
      (rows) => load === loads && view.show(rows),
      (error: unknown) => host.log.error(`Memory and skills could not be listed: ${errorMessage(error)}`),
    );
  };
  const agents = () => host.panes.all.map(({ id, name }) => id + name).join();
  let knownAgents = agents();
  host.own(
    host.daemon.onConnect(refresh),
    view.tree.onDidChangeVisibility(refresh),
    host.daemon.onEvent('mullion/knowledge/changed', refresh),
    host.panes.onDidUpdate(() => {
      if (knownAgents !== agents()) refresh();
      knownAgents = agents();
    }),
    vscode.workspace.onDidChangeWorkspaceFolders(refresh),
    vscode.workspace.onDidSaveTextDocument(({ fileName }) => {
      if (path.basename(fileName) === 'memory.md') refresh();
    }),
    // The files may have been edited in another program.
    vscode.window.onDidChangeWindowState(({ focused }) => focused && refresh()),
  );
}

async function sections(host: Host): Promise<Row[]> {
  const repos = await host.daemon.request('mullion/repo/list', {});
  const ofRepos = repos.flatMap(({ name, path: repo }) => {
    const owner = repos.length > 1 ? name : '';
    return [
      section('Memory', owner, { repo }, memoryRows(host, { repo })),
      section('Skills', owner, { repo }, skillRows(host, { repo })),
    ];
  });
  const ofPanes = host.panes.all.filter(isAgent).map(async ({ id: pane, name }) => {
    const rows = await skillRows(host, { pane }).catch(() => []); // It has just closed.
    const own = rows.filter(({ skill }) => skill?.scope === 'pane');
    return own.length > 0 ? [await section('Skills', `only ${name}`, { pane }, Promise.resolve(own))] : [];
  });
  return [...(await Promise.all(ofRepos)), ...(await Promise.all(ofPanes)).flat()];
}

async function section(
  label: 'Memory' | 'Skills',
  owner: string,
  project: Project,
  rows: Promise<Row[]>,
): Promise<Row> {
  const failure = (error: unknown): Row[] => [
    { project, label: oneLine(errorMessage(error), 300), tooltip: errorMessage(error), iconPath: warning },
  ];
  return {
    id: `${label} ${project.repo ?? project.pane}`,
    project,
    label,
    description: plain(owner),
    contextValue: label,
    collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
    children: await rows.catch(failure),
  };
}

async function memoryRows(host: Host, project: Project): Promise<Row[]> {
  const { memories, total } = await host.daemon.request('mullion/memory/recall', { ...project, limit: newestShown });
  const rows = memories.map((memory): Row => ({
    project,
    memory,
    label: oneLine(memory.text),
    description: attribution(memory),
    tooltip: `${memory.text}\n\n${attribution(memory)}`,
    iconPath: icon('note'),
    contextValue: 'memory',
    click: 'mullion.editMemory',
  }));
  const action = (label: string, symbol: string, click: string): Row => ({
    project,
    label,
    iconPath: icon(symbol),
    click,
  });
  if (total === 0) return [action('Remember a fact for all agents…', 'add', 'mullion.remember')];
  return total > rows.length ? [...rows, action(`Search all ${total}…`, 'search', 'mullion.searchMemory')] : rows;
}

async function skillRows(host: Host, project: Project): Promise<Row[]> {
  return (await host.daemon.request('mullion/skill/list', project)).map((skill) => {
    const { name, scope, problem, hiddenBy, description } = skill;
    const state = problem ? `fix its ${manifestName}` : hiddenBy ? `hidden by the ${hiddenBy} skill` : description;
    return {
      project,
      skill,
      label: oneLine(name),
      description: `${scope} · ${oneLine(state)}`,
      tooltip: problem ?? description,
      iconPath: problem ? warning : icon(hiddenBy ? 'eye-closed' : 'book'),
      contextValue: scope === 'bundled' || scope === 'repo' ? 'fixedSkill' : 'skill',
      click: 'mullion.openSkill',
    };
  });
}
