// The part of CodeMirror that underlines diagnostics, which is fetched when there first is one.

export { setDiagnostics } from "@codemirror/lint";
