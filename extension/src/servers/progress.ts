import * as vscode from 'vscode';
import type { Server } from '../api.gen';
import { counted } from '../host';

type Work<T> = (token: vscode.CancellationToken, say: (message: string) => void) => Promise<T>;

/** Shows progress that can be cancelled. */
export async function cancellable<T>(title: string, work: Work<T>): Promise<T> {
  const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
  return vscode.window.withProgress(options, (progress, token) =>
    work(token, (message) => progress.report({ message })).catch((error: unknown) => {
      throw token.isCancellationRequested ? new vscode.CancellationError() : error;
    }),
  );
}

export function connecting<T>(name: string, work: Work<T>): Promise<T> {
  return cancellable(`Connecting to ${name}…`, work);
}

/** What came of starting a server. */
export function connected({ status, tools }: Server): string {
  return status === 'needs-auth' ? 'needs a login' : `connected · ${counted(tools, 'tool')}`;
}
