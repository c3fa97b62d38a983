// Plays scripts on xterm.js and reports what it ends up with. See xterm_test.go for the two formats.
const { Terminal } = require("@xterm/headless");
const { Unicode11Addon } = require("@xterm/addon-unicode11");

function color(isRGB, isPalette, value) {
  return isRGB ? (2 << 24) | value : isPalette ? (1 << 24) | value : 0;
}

function describeLine(buffer, y, cols) {
  const cells = [];
  for (let x = 0; x < cols; x++) {
    const c = buffer.getLine(y).getCell(x);
    const flags = [c.isBold(), c.isDim(), c.isItalic(), c.isBlink(), c.isInverse(), c.isInvisible(), c.isStrikethrough(), c.isOverline()];
    cells.push({
      Text: x > 0 && buffer.getLine(y).getCell(x - 1).getWidth() === 2 ? "" : c.getChars() || " ",
      Fg: color(c.isFgRGB(), c.isFgPalette(), c.getFgColor()),
      Bg: color(c.isBgRGB(), c.isBgPalette(), c.getBgColor()),
      Flags: flags.reduce((all, on, i) => all | (on ? 1 << i : 0), 0),
      Underline: Boolean(c.isUnderline()),
    });
  }
  while (cells.length && cells.at(-1).Text === " " && !cells.at(-1).Bg) cells.pop();
  return { Cells: cells, Wraps: y + 1 < buffer.length && buffer.getLine(y + 1).isWrapped };
}

async function play({ Cols, Rows, Steps }) {
  const terminal = new Terminal({ cols: Cols, rows: Rows, scrollback: 10000, allowProposedApi: true, logLevel: "off" });
  terminal.loadAddon(new Unicode11Addon());
  terminal.unicode.activeVersion = "11";
  let Replies = "";
  let Title = "";
  terminal.onData((data) => (Replies += data));
  terminal.onTitleChange((title) => (Title = title));
  for (const step of Steps) {
    if (step.Cols) terminal.resize(step.Cols, step.Rows);
    await new Promise((done) => terminal.write(Buffer.from(step.Output, "base64"), done));
  }
  const { buffer: { active }, modes } = terminal;
  const Lines = Array.from({ length: active.length }, (_, y) => describeLine(active, y, terminal.cols));
  return {
    Lines, Replies, Title, X: active.cursorX, Y: active.cursorY,
    Alternate: active.type === "alternate", Insert: modes.insertMode, AutoWrap: modes.wraparoundMode,
    CursorKeys: modes.applicationCursorKeysMode, Keypad: modes.applicationKeypadMode,
    Paste: modes.bracketedPasteMode, Focus: modes.sendFocusMode,
    Mouse: { none: 0, x10: 9, vt200: 1000, drag: 1002, any: 1003 }[modes.mouseTrackingMode],
  };
}

Promise.all(JSON.parse(require("node:fs").readFileSync(0, "utf8")).map(play)).then((results) => console.log(JSON.stringify(results)));
