import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import type { Host } from '.';
import { paced } from './paced';

/** A row is also the argument of the commands in its menus. */
export interface ViewRow extends vscode.TreeItem {
  /** The command that a click runs, with the row. */
  click?: string;
  children?: this[];
}

/**
 * A view in the side bar. VS Code drops a click on a row that it is redrawing, and forgets the arguments of its
 * command. So only the rows that changed are redrawn, and a click finds its row in the selection.
 */
export class RowView<Row extends ViewRow> implements vscode.TreeDataProvider<Row> {
  private readonly changed = new vscode.EventEmitter<Row[] | undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  readonly tree: vscode.TreeView<Row>;
  private readonly clickCommand: vscode.Command;
  private top: Row[] = [];
  private next: Row[] = [];
  private readonly drawSoon = paced(() => this.draw(this.next));

  constructor(host: Host, id: string) {
    this.tree = vscode.window.createTreeView(id, { treeDataProvider: this, manageCheckboxStateManually: true });
    this.clickCommand = { title: 'Open', command: `${id}.click` };
    host.own(this.tree);
    host.command(this.clickCommand.command, () => {
      const [row] = this.tree.selection;
      return row?.click && vscode.commands.executeCommand(row.click, row);
    });
  }

  getTreeItem(row: Row): vscode.TreeItem {
    return row.click ? { ...row, command: this.clickCommand } : row;
  }

  getChildren(row?: Row): Row[] | undefined {
    return row ? row.children : this.top;
  }

  /** Rows with the same id must have the same keys. */
  show(rows: Row[]): void {
    this.next = rows;
    this.drawSoon();
  }

  /** Takes back what the user did to the rows, such as a tick. */
  redraw(): void {
    this.changed.fire(undefined);
  }

  private draw(rows: Row[]): void {
    const shape = (all: Row[]) => JSON.stringify(all.map((row) => row.id ?? row));
    if (shape(rows) !== shape(this.top)) {
      this.top = rows;
      this.redraw();
      return;
    }
    const changed = this.top.flatMap((row, i) => (isDeepStrictEqual(row, rows[i]) ? [] : Object.assign(row, rows[i])));
    if (changed.length > 0) this.changed.fire(changed);
  }
}
