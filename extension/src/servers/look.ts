import type * as vscode from 'vscode';
import type { Server, ServerStatus } from '../api.gen';
import { amber, counted, icon, red } from '../host';

/** Each status has a shape of its own, so that colour is never the only sign. */
const looks: Record<ServerStatus, { word: string; icon: string; color: string }> = {
  running: { word: 'running', icon: 'circle-filled', color: 'testing.iconPassed' },
  stopped: { word: 'stopped', icon: 'circle-outline', color: 'descriptionForeground' },
  errored: { word: 'errored', icon: 'error', color: red },
  'needs-auth': { word: 'needs login', icon: 'key', color: amber },
  untrusted: { word: 'not trusted', icon: 'workspace-untrusted', color: amber },
};

export function statusIcon({ status }: Server): vscode.ThemeIcon {
  return icon(looks[status].icon, looks[status].color);
}

export function statusWord(server: Server): string {
  return server.missing ? 'needs a key' : looks[server.status].word;
}

/** "13 tools · user · 2 processes", with the status first where it asks something of the user. */
export function describeServer(server: Server, scope: string = server.scope): string {
  const { status, tools, processes, remote } = server;
  const parts = [
    status !== 'running' && status !== 'stopped' && statusWord(server),
    tools > 0 && counted(tools, 'tool'),
    scope,
    processes > 0 && (remote ? counted(processes, 'connection') : `${processes} process${processes > 1 ? 'es' : ''}`),
  ];
  return parts.filter(Boolean).join(' · ');
}

export function onOrOff(on: boolean | undefined): string {
  return on ? 'on' : 'off';
}

/** Where a server's on or off comes from. */
export function describeChoice({ enabled, decidedBy }: Server): string {
  const state = onOrOff(enabled);
  if (decidedBy === 'pane') return `forced ${state} for this pane`;
  if (decidedBy === 'project') return `${state} for the project`;
  return decidedBy ? `${state} everywhere` : 'off by default';
}
