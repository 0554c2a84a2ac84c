// fences.js: turns code blocks marked `backlit` into widgets, for tools that keep a fence's words as classes, as mdBook does.

// The address is left to run time, so that embed.js stays one small file that a page may also load itself.
await import(new URL("embed.js", import.meta.url).href);

for (const code of document.querySelectorAll("pre > code:is(.backlit, .language-backlit)")) {
  const block = code.parentElement;
  if (!block || block.closest("backlit-playground")) continue;
  const widget = document.createElement("backlit-playground");
  for (const word of code.classList) {
    const [, name, value] = /^([a-z-]+)=(.*)$/.exec(word) ?? [];
    if (name && value !== undefined) widget.setAttribute(name, value.replaceAll('"', ""));
  }
  widget.toggleAttribute("readonly", code.classList.contains("readonly"));
  block.replaceWith(widget);
  widget.append(block);
}
