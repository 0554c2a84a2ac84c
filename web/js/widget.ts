// Puts the Yew widget into a shadow root, and fits it to the page around it.

import css from "built:widget-styles";
import type { Report } from "./backlit";
import { Widget } from "./interface";

export { loadInterface } from "./interface";

export interface Host {
  edited(source: string): void;
  reported(report: Report): void;
}

export interface Mounted {
  /** The attributes are those of web/src/widget/attributes.rs. */
  configure(attributes: Record<string, string | null | undefined>): void;
  destroy(): void;
}

const styles = new CSSStyleSheet();
styles.replaceSync(css);

/** The container of each live widget, with the element whose theme it follows. */
const containers = new Map<HTMLElement, Element>();

/** Every theme has its own switch, but all of them set the colour of text: light text means a dark page. */
function followTheme(host: Element, container: HTMLElement): void {
  const brush = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  if (!brush) return;
  brush.fillStyle = getComputedStyle(host).color;
  brush.fillRect(0, 0, 1, 1);
  const [red = 0, green = 0, blue = 0] = brush.getImageData(0, 0, 1, 1).data;
  container.dataset.theme = 0.3 * red + 0.6 * green + 0.1 * blue > 140 ? "dark" : "light";
}

const followThemes = () => containers.forEach(followTheme);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", followThemes);
document.addEventListener("transitionend", (event) => event.propertyName === "color" && followThemes());
const themeSwitches = new MutationObserver(followThemes);
for (const element of [document.documentElement, document.body]) themeSwitches.observe(element, { attributes: true });

export function mount(root: ShadowRoot, host: Host): Mounted {
  const guard = document.createElement("div");
  guard.className = "guard";
  const container = guard.appendChild(document.createElement("div"));
  // Seen from outside, keys come from an element that is no text field, so the page would take them for shortcuts.
  for (const name of ["keydown", "keypress", "keyup"]) guard.addEventListener(name, (event) => event.stopPropagation());
  root.adoptedStyleSheets = [...root.adoptedStyleSheets, styles];
  root.replaceChildren(guard);
  containers.set(container, root.host);
  followTheme(root.host, container);

  const widget = new Widget(container, host);
  return {
    configure: (attributes) => widget.configure(attributes),
    destroy() {
      widget.destroy();
      containers.delete(container);
      root.adoptedStyleSheets = root.adoptedStyleSheets.filter((sheet) => sheet !== styles);
    },
  };
}
