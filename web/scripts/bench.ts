// Measures the built site in Chromium. `cargo xtask bench page` runs this.

import { chromium, type Page } from "@playwright/test";
import { chromiumOptions } from "../../tests/browser/support/browsers";
import { command, largeModule, mixer } from "../../tests/browser/support/programs";
import { serve } from "../../tests/browser/support/server";

const KEYSTROKES = 41;
const TURNS = 21;
const median = (times: number[]) => times.toSorted((a, b) => a - b)[times.length >> 1] ?? NaN;
const row = (what: string, milliseconds: number, aim = "") => console.log(`| ${what} | ${milliseconds.toFixed(0)} ms | ${aim} |`);

async function paste(page: Page, text: string): Promise<void> {
  await page.evaluate((copied) => navigator.clipboard.writeText(copied), text);
  await page.getByRole("textbox").press("ControlOrMeta+a");
  await page.evaluate("longTasks.length = 0");
  await page.keyboard.press("ControlOrMeta+v");
  await page.getByText("mix0", { exact: true }).first().waitFor();
  await page.waitForSelector("[aria-busy=false]");
}

/** The median time from a key that changes a constant to the end of the frame that shows the new code. */
async function keystrokeTime(page: Page): Promise<number> {
  await page.getByRole("textbox").press("ControlOrMeta+Home");
  for (let line = 0; line < 7; line++) await page.keyboard.press("ArrowDown");
  await page.keyboard.press("End");
  const times: number[] = [];
  for (let stroke = 0; stroke < KEYSTROKES; stroke++) {
    await page.keyboard.press("Shift+ArrowLeft");
    await page.waitForTimeout(100);
    await page.evaluate("void (window.painted = nextPaint())");
    await page.keyboard.press(String((stroke % 4) + 6));
    times.push(await page.evaluate<number>("painted"));
  }
  return median(times);
}

const PROBES = `
  window.longTasks = [];
  new PerformanceObserver((list) => longTasks.push(...list.getEntries().map((task) => task.duration))).observe({ type: "longtask" });
  window.nextPaint = () => new Promise((resolve) => {
    let start;
    addEventListener("keydown", (event) => (start = event.timeStamp), { once: true, capture: true });
    const changes = new MutationObserver(() => {
      changes.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
    });
    changes.observe(document.querySelector("[aria-label=Output] pre"), { subtree: true, childList: true, characterData: true });
  });`;

function timed(action: () => unknown): number {
  const start = performance.now();
  action();
  return performance.now() - start;
}

const site = await serve("dist");
const browser = await chromium.launch(chromiumOptions);
const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, permissions: ["clipboard-read", "clipboard-write"] });
await page.addInitScript(PROBES);
await page.goto(site.url);
await page.waitForSelector("[aria-busy=false]");
console.log(`| Chromium ${browser.version()} | Time | Aim |\n| --- | ---: | --- |`);

await paste(page, mixer("mix0", 300));
row("Keystroke to painted output, 300-line function, median", await keystrokeTime(page), "50 ms");

const large = largeModule(30_000);
await paste(page, large);
await page.getByRole("combobox", { name: "Function" }).waitFor();
await page.waitForTimeout(1000);
const longest = await page.evaluate<number>("Math.max(0, ...longTasks)");
row("Longest main-thread task while 30,000 lines are pasted and compiled (0: none of 50 ms)", longest, "100 ms");
row("Keystroke to painted output in those 30,000 lines, median", await keystrokeTime(page));

// They take turns, so that a slow moment of the machine falls on both.
await page.evaluate((source) => Object.assign(window, { source }), large);
const turns: { native: number; inWasm: number }[] = [];
for (let turn = 0; turn < TURNS; turn++) {
  const native = timed(() => command(["compile", "-", "--threads", "1"], large));
  const inWasm = await page.evaluate<number>(`(async () => {
    const { compile } = await import("./backlit.js");
    const start = performance.now();
    await compile(source, { explain: false });
    return performance.now() - start;
  })()`);
  turns.push({ native, inWasm });
}
const ratio = median(turns.map(({ native, inWasm }) => inWasm / native));
row("Compiling them with the command, one thread, median", median(turns.map((turn) => turn.native)));
row("Compiling them with `backlit.js`, median", median(turns.map((turn) => turn.inWasm)), `${ratio.toFixed(2)} times the command; the aim is 2`);

await browser.close();
site.close();
