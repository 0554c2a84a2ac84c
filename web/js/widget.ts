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
  configure(attributes: Record<string, unknown>): void;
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

function followThemes(): void {
  for (const [container, host] of containers) followTheme(host, container);
}

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", followThemes);
document.addEventListener("transitionend", (event) => event.propertyName === "color" && followThemes());
const themeSwitches = new MutationObserver(followThemes);
for (const element of [document.documentElement, document.body]) themeSwitches.observe(element, { attributes: true });

interface App {
  wrapper: HTMLElement;
  container: HTMLElement;
  widget: Widget;
}

/** Yew cannot free an app, so those of removed elements wait here for the next ones. */
const spareApps: App[] = [];

function newApp(): App {
  const wrapper = document.createElement("div");
  wrapper.className = "wrapper";
  // Seen from outside, keys come from an element that is no text field, so the page would take them for shortcuts.
  for (const name of ["keydown", "keypress", "keyup"]) wrapper.addEventListener(name, (event) => event.stopPropagation());
  const container = wrapper.appendChild(document.createElement("div"));
  return { wrapper, container, widget: new Widget(container) };
}

export function mount(root: ShadowRoot, host: Host): Mounted {
  const app = spareApps.pop() ?? newApp();
  const { wrapper, container, widget } = app;
  root.adoptedStyleSheets = [...root.adoptedStyleSheets, styles];
  root.replaceChildren(wrapper);
  containers.set(container, root.host);
  followTheme(root.host, container);
  return {
    configure: (attributes) => widget.configure(attributes, host),
    destroy() {
      widget.clear();
      wrapper.remove();
      containers.delete(container);
      spareApps.push(app);
      root.adoptedStyleSheets = root.adoptedStyleSheets.filter((sheet) => sheet !== styles);
    },
  };
}
