import type { Draft, ServerEntry, ServerInput, ServerScope } from '../api.gen';

/** What a form starts with. */
export interface FormSetup {
  drafts: Draft[];
  /** The scope of the server that is being edited, which keeps it and its name. */
  edit?: ServerScope;
  /** The agent that asks for the server, and the scope that it suggests. */
  asker?: string;
  scope?: ServerScope;
}

export interface ScopeChoice {
  label: string;
  scope: ServerScope;
  pane?: string;
  selected: boolean;
}

export interface Submission {
  name: string;
  entry: ServerEntry;
  inputs: ServerInput[];
  values: Record<string, string>;
  where: ScopeChoice;
  unchecked: boolean;
}

/** The buttons under an outcome, by what they do. */
export type Step = 'cancel' | 'switchOn' | 'logIn' | 'showLog' | 'saveAnyway' | 'next' | 'close';

export interface Outcome {
  kind: 'busy' | 'ok' | 'note' | 'error';
  text: string;
  /** The server is installed, so the fields are done with. */
  saved?: boolean;
  keyUrl?: string;
  steps: Partial<Record<Step, string>>;
}

export type ToForm =
  | { type: 'setup'; title: string; setup: FormSetup; scopes: ScopeChoice[] }
  | { type: 'draft'; draft: Draft; remaining: string[] }
  | { type: 'snippetError'; text: string }
  | { type: 'outcome'; outcome: Outcome };

export type FromForm =
  | { type: 'ready' }
  | { type: 'snippet'; text: string }
  | { type: 'submit'; submission: Submission }
  | { type: 'step'; step: Exclude<Step, 'saveAnyway'> };
