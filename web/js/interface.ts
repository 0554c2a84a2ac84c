// Loads the Yew components, which the page and the widgets share.

import load from "built:interface";
import { loadWasm } from "./platform";

export { Playground, Widget } from "built:interface";

let loaded: Promise<unknown> | undefined;

export function loadInterface(): Promise<unknown> {
  loaded ??= loadWasm(new URL(INTERFACE_WASM, import.meta.url)).then(
    (module) => load({ module_or_path: module }),
    (error: unknown) => {
      loaded = undefined;
      throw error;
    },
  );
  return loaded;
}
