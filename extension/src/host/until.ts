import * as vscode from 'vscode';

/** Waits for a condition that only the given events can change. It is false if VS Code never gets there. */
export function until(holds: () => boolean, events: vscode.Event<unknown>[], timeoutMs = 10_000): Promise<boolean> {
  if (holds()) return Promise.resolve(true);
  return new Promise((resolve) => {
    const finish = (held: boolean) => {
      clearTimeout(timer);
      listeners.dispose();
      resolve(held);
    };
    const timer = setTimeout(finish, timeoutMs, false);
    const check = () => {
      if (holds()) finish(true);
    };
    const listeners = vscode.Disposable.from(...events.map((event) => event(check)));
  });
}
