// The editor's search, which is fetched when an editor first gets the focus.

import { search, searchKeymap } from "@codemirror/search";
import { Prec } from "@codemirror/state";
import { keymap } from "@codemirror/view";

export const searching = [search({ top: true }), Prec.high(keymap.of(searchKeymap))];
