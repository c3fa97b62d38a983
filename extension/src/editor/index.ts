import type { Host } from '../host';
import { Documents } from './documents';
import { listProblems } from './problems';
import { Questions } from './questions';
import { Presenter } from './show';
import { Observer } from './view';

/** Lets agents see this window's text, selections, tabs and problems, show a file in it, and ask its user. */
export function activate(host: Host): void {
  const documents = new Documents(host);
  const observer = new Observer(host, documents);
  const presenter = new Presenter(host, observer);
  const questions = new Questions(host);
  host.daemon.onAsk('mullion/editor/look', () => observer.view());
  host.daemon.onAsk('mullion/editor/problems', () => listProblems(documents));
  host.daemon.onAsk('window/showDocument', (params) => presenter.show(params));
  host.daemon.onAsk('mullion/editor/question', (question, token) => questions.ask(question, token));
}
