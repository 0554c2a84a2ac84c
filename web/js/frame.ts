// embed.html: one widget for an iframe. Its fragment is that of a playground link.

import { loadInterface, mount } from "./widget";

document.body.style.margin = "0";
const element = document.body.appendChild(document.createElement("main"));
element.className = "backlit-frame";
try {
  await loadInterface();
  const widget = mount(element.attachShadow({ mode: "open" }), { edited() {}, reported() {} });
  const query = new URLSearchParams(location.search);
  const show = () => widget.configure({ link: location.hash, theme: query.get("theme"), readonly: query.get("readonly") });
  addEventListener("hashchange", show);
  show();
} catch (error) {
  element.textContent = `Backlit could not be loaded. (${error})`;
}
