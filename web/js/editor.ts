// The input editor: CodeMirror, behind the few calls that web/src/editor.rs makes.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import type { Diagnostic as Underline } from "@codemirror/lint";
import { EditorState, type Extension, type Range as Placed, StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, keymap, lineNumbers, placeholder, ViewPlugin, type ViewUpdate } from "@codemirror/view";
import type { Range } from "./backlit";

/** These two are in web/views/src/messages.rs. */
interface Diagnostic {
  severity: "error" | "warning" | "note";
  message: string;
  range: Range;
  labels: { range: Range; message: string; primary: boolean }[];
  fixes: Fix[];
}

interface Fix {
  title: string;
  edits: [Range, string][];
}

/** Two offsets in the editor's text. */
interface Extent {
  from: number;
  to: number;
}

/** The start, end and CSS class of a token. */
type Token = [number, number, string];
type Tokenizer = (line: string) => Token[];

/** Longer lines are data, and are coloured only this far. */
const MAX_COLOURED_COLUMNS = 400;
/** An edit that removes this much of the text replaces it. */
const MIN_REPLACED_SHARE = 0.8;

const setLitLine = StateEffect.define<number>();
const litLine = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(lit, { effects, newDoc, docChanged }) {
    const line = effects.findLast((effect) => effect.is(setLitLine))?.value;
    if (line === undefined) return docChanged ? Decoration.none : lit;
    if (line < 1 || line > newDoc.lines) return Decoration.none;
    return Decoration.set(Decoration.line({ class: "lit" }).range(newDoc.line(line).from));
  },
  provide: (field) => EditorView.decorations.from(field),
});

const setTokenizer = StateEffect.define<Tokenizer>();
const tokenizer = StateField.define<Tokenizer | undefined>({
  create: () => undefined,
  update: (old, { effects }) => effects.findLast((effect) => effect.is(setTokenizer))?.value ?? old,
});

/** The marks of the lines that hold the text from `from` to `to`. */
function colourLines(state: EditorState, { from, to }: Extent): Placed<Decoration>[] {
  const marks = [];
  const tokenize = state.field(tokenizer);
  for (let position = from; tokenize && position <= to; ) {
    const line = state.doc.lineAt(position);
    for (const [start, end, name] of tokenize(line.text.slice(0, MAX_COLOURED_COLUMNS))) {
      marks.push(Decoration.mark({ class: name }).range(line.from + start, line.from + end));
    }
    position = line.to + 1;
  }
  return marks;
}

/** The whole lines of the new text that an edit touched. */
function editedLines({ changes, state }: ViewUpdate): Extent {
  let [from, to] = [state.doc.length, 0];
  changes.iterChangedRanges((_start, _end, start, end) => ([from, to] = [Math.min(from, start), end]));
  return { from: state.doc.lineAt(from).from, to: state.doc.lineAt(to).to };
}

/** Colours the lines of the viewport. After an edit within one line, it colours only that line again. */
const colours = ViewPlugin.define(
  (view) => ({
    marks: Decoration.set(colourLines(view.state, view.viewport)),
    update(update: ViewUpdate) {
      const { changes, startState, state } = update;
      const edited = update.docChanged ? editedLines(update) : undefined;
      const isStale = update.viewportMoved || startState.field(tokenizer) !== state.field(tokenizer);
      if (!isStale && edited && state.doc.lineAt(edited.from).to === edited.to) {
        const add = colourLines(state, edited);
        this.marks = this.marks.map(changes).update({ filterFrom: edited.from, filterTo: edited.to, filter: () => false, add });
      } else if (isStale || edited) {
        this.marks = Decoration.set(colourLines(state, view.viewport));
      }
    },
  }),
  { decorations: (plugin) => plugin.marks },
);

/** The compiler counts columns in characters, and CodeMirror in UTF-16 units. */
function offset(doc: Text, lineNumber: number, column: number): number {
  const line = doc.line(Math.min(Math.max(lineNumber, 1), doc.lines));
  let units = 0;
  for (let seen = 1; seen < column && units < line.length; seen++) {
    units += (line.text.codePointAt(units) ?? 0) > 0xffff ? 2 : 1;
  }
  return line.from + units;
}

function extent(doc: Text, range: Range): Extent {
  return { from: offset(doc, range.line, range.column), to: offset(doc, range.endLine, range.endColumn) };
}

/** Whether an edit threw the whole text away, as pasting over it does. */
function replacesAll({ changes, startState, transactions }: ViewUpdate): boolean {
  if (transactions.some((transaction) => transaction.isUserEvent("input.fix"))) return false;
  const { from, to } = startState.selection.main;
  let removed = 0;
  changes.iterChangedRanges((start, end) => (removed += end - start));
  // The browser's own ways of replacing a selection reach the editor as the smallest change that has the same result.
  return Math.max(removed, to - from) >= MIN_REPLACED_SHARE * startState.doc.length;
}

/** A message, with what stands between backticks set as code. */
function prose(message: string): HTMLElement {
  const element = document.createElement("span");
  for (const [index, part] of message.split("`").entries()) {
    element.append(index % 2 === 1 ? Object.assign(document.createElement("code"), { textContent: part }) : part);
  }
  return element;
}

export class Editor {
  private readonly view: EditorView;
  private hovered = 0;
  /** The text that the diagnostics, and so their fixes, are about. */
  private diagnosed?: Text;
  private underlines: Underline[] = [];
  private hasUnderlined = false;
  private searching?: Extension;

  constructor(
    parent: Element,
    private readonly readonly: boolean,
    /** Hears that `count` lines from the index `first` on have become this text. */
    private readonly onEdit: (first: number, count: number, utf8: Uint8Array, replacedAll: boolean) => void,
    private readonly onPoint: (line: number, reveal: boolean) => void,
  ) {
    this.view = new EditorView({ parent, root: parent.getRootNode() as Document | ShadowRoot });
  }

  /** Shows another text, with no history. */
  load(source: string): void {
    const tokenize = this.view.state.field(tokenizer, false);
    const extensions = [
      lineNumbers(),
      history(),
      this.searching ?? [],
      keymap.of([...defaultKeymap, ...historyKeymap]),
      placeholder("Paste LLVM IR, MIR, Hexagon assembly or its hex words"),
      tokenizer.init(() => tokenize),
      colours,
      litLine,
      EditorState.readOnly.of(this.readonly),
      EditorView.contentAttributes.of({ "aria-label": "Input", tabindex: "0" }),
      EditorView.updateListener.of((update) => this.updated(update)),
      EditorView.domEventHandlers({
        mousemove: (event, view) => this.hover(view.state.doc.lineAt(view.posAtCoords(event, false)).number),
        focus: () => void this.addSearch().catch(() => {}),
        mouseleave: () => this.hover(0),
        // A dropped file replaces the input, which is the page's business.
        drop: (event) => Boolean(event.dataTransfer?.files.length),
      }),
    ];
    this.view.setState(EditorState.create({ doc: source, extensions }));
    this.view.scrollDOM.scrollTo(0, 0);
  }

  setTokenizer(tokenize: Tokenizer): void {
    this.view.dispatch({ effects: setTokenizer.of(tokenize) });
  }

  setDiagnostics(diagnostics: Diagnostic[]): void {
    const { state } = this.view;
    this.diagnosed = state.doc;
    if (diagnostics.length === 0 && !this.hasUnderlined) return;
    this.underlines = diagnostics.flatMap(({ severity, message, labels, fixes, range: place }): Underline[] => {
      const level = severity === "note" ? "info" : severity;
      const underline = (range: Range, text: string): Underline => ({ ...extent(state.doc, range), severity: level, message: text, renderMessage: () => prose(text) });
      const actions = fixes.map((fix) => ({ name: fix.title.replaceAll("`", ""), apply: () => this.applyFix(fix) }));
      const others = labels.filter((label) => !label.primary);
      return [{ ...underline(place, message), actions: this.readonly ? [] : actions }, ...others.map((label) => underline(label.range, label.message || message))];
    });
    // Without underlines, the list below the editor still has the diagnostics.
    this.showUnderlines().catch(() => {});
  }

  applyFix({ edits }: Fix): void {
    const { doc } = this.view.state;
    if (doc !== this.diagnosed) return;
    this.view.dispatch({ changes: edits.map(([range, insert]) => ({ ...extent(doc, range), insert })), userEvent: "input.fix" });
    this.view.focus();
  }

  /** Puts another version of the same text in place, which undo takes back. */
  rewrite(source: string): void {
    this.view.dispatch({ changes: { from: 0, to: this.view.state.doc.length, insert: source }, userEvent: "input.fix" });
    this.view.focus();
  }

  /** Line 0 lights nothing. */
  light(line: number, reveal: boolean): void {
    if (line < 1 && !this.view.state.field(litLine, false)?.size) return;
    this.view.dispatch({ effects: setLitLine.of(line) });
    if (!reveal || line < 1) return;
    // Only the editor scrolls: on a phone, the page must stay at the output.
    const { top } = this.view.lineBlockAt(offset(this.view.state.doc, line, 1));
    const { scrollTop, clientHeight } = this.view.scrollDOM;
    if (top < scrollTop || top > scrollTop + clientHeight - 40) this.view.scrollDOM.scrollTop = top - clientHeight / 3;
  }

  select(range: Range): void {
    const { from, to } = extent(this.view.state.doc, range);
    this.view.dispatch({ selection: { anchor: from, head: to }, scrollIntoView: true });
    this.view.focus();
  }

  focus(): void {
    this.view.focus();
  }

  destroy(): void {
    this.view.destroy();
  }

  private async addSearch(): Promise<void> {
    const { searching } = await import("./editor-search");
    if (this.searching) return;
    this.searching = searching;
    this.view.dispatch({ effects: StateEffect.appendConfig.of(searching) });
  }

  private async showUnderlines(): Promise<void> {
    this.hasUnderlined = true;
    const { setDiagnostics } = await import("./editor-underlines");
    // After an edit their places are wrong, and the diagnostics of the new text are on their way.
    if (this.view.state.doc !== this.diagnosed) return;
    this.view.dispatch(setDiagnostics(this.view.state, this.underlines));
    this.hasUnderlined = this.underlines.length !== 0;
  }

  private updated(update: ViewUpdate): void {
    const { doc, selection } = update.state;
    if (update.docChanged) {
      this.hovered = 0;
      const { from, to } = editedLines(update);
      const first = doc.lineAt(from).number - 1;
      const following = doc.lines - doc.lineAt(to).number;
      // wasm-bindgen would copy a string one character at a time.
      const utf8 = new TextEncoder().encode(doc.sliceString(from, to));
      this.onEdit(first, update.startState.doc.lines - first - following, utf8, replacesAll(update));
    } else if (update.selectionSet) {
      this.onPoint(doc.lineAt(selection.main.head).number, true);
    }
  }

  private hover(line: number): void {
    if (line !== this.hovered) this.onPoint(line, false);
    this.hovered = line;
  }
}
