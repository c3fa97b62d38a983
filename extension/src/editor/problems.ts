import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { Problem } from '../api.gen';
import { isWork, lspRange, type Documents } from './documents';

/** Language servers check a moment after an edit, and do not say when they have finished. */
const checkingMs = 1500;

export async function listProblems(documents: Documents): Promise<Problem[]> {
  await sleep(Math.max(0, documents.touchedAt + checkingMs - Date.now()));
  return vscode.languages
    .getDiagnostics()
    .filter(([uri]) => isWork(uri))
    .flatMap(([uri, diagnostics]) =>
      diagnostics.map(({ range, severity, message, source, code }) => ({
        uri: uri.toString(),
        start: lspRange(range).start,
        severity: severity + 1, // LSP counts from 1.
        message,
        source,
        code: code ? String(typeof code === 'object' ? code.value : code) : undefined,
      })),
    );
}
