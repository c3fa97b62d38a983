import * as vscode from 'vscode';
import type { Project } from '../api.gen';
import { plain, type Host } from '../host';

/** What a command gets from the row that it was run on. */
export interface InProject {
  project: Project;
}

/** The project of a command's row, or the workspace's only one, or the one that the user picks. */
export async function pickProject(host: Host, row?: Partial<InProject>): Promise<Project> {
  if (row?.project) return row.project;
  const repos = await host.daemon.request('mullion/repo/list', {});
  if (repos.length < 2) return {};
  const items = repos.map(({ name, path }) => ({ label: plain(name), description: plain(path), repo: path }));
  return { repo: answered(await vscode.window.showQuickPick(items, { placeHolder: 'Which project?' })).repo };
}

/** Ends the command quietly if the user dismissed a question. */
export function answered<T>(answer: T | undefined): T {
  if (answer === undefined) throw new vscode.CancellationError();
  return answer;
}
