// Measures the built site in Chromium. `cargo xtask bench page` runs this.

import { setTimeout as sleep } from "node:timers/promises";
import { chromium, type Page } from "@playwright/test";
import { chromiumOptions } from "../../tests/browser/support/browsers";
import { command, largeModule, mixer } from "../../tests/browser/support/programs";
import { serve } from "../../tests/browser/support/server";

const KEYSTROKES = 41;
const PAUSE_MS = 100;
const FRAME_MS = 1000 / 60;
const TURNS = 21;
const RUN_TURNS = 5;
/** Mixes a buffer into itself, again and again. */
const CHECKSUM = `checksum:
  { loop1(.Lround,r2); r3 = #1 }
.Lround:
  { loop0(.Lword,r1); r4 = r0 }
.Lword:
  { r5 = memw(r4+#0); r3 = rol(r3,#5) }
  { r3 = xor(r3,r5); p0 = cmp.gt(r5,#0); if (p0.new) r6 = add(r6,#1) }
  { r5 += mpyi(r3,r6); memw(r4++#4) = r3 }:endloop0
  { nop }:endloop1
  { r0 = r3; jumpr r31 }
`;
const CHECKSUM_ARGS = "u32[1000]:random,1000,10000";
const row = (what: string, figure: string, aim = "") => console.log(`| ${what} | ${figure} | ${aim} |`);

/** The median, and in brackets the range of the middle half. */
function spread(values: number[], unit: string, digits = 0): string {
  const sorted = values.toSorted((a, b) => a - b);
  const [low, median, high] = [1, 2, 3].map((quarter) => sorted[Math.floor(((sorted.length - 1) * quarter) / 4)]?.toFixed(digits));
  return `${median} (${low}–${high}) ${unit}`;
}

async function paste(page: Page, text: string): Promise<void> {
  await page.evaluate((copied) => navigator.clipboard.writeText(copied), text);
  await page.getByRole("textbox").press("ControlOrMeta+a");
  await page.evaluate("longTasks.length = 0");
  await page.keyboard.press("ControlOrMeta+v");
  await page.getByText("mix0", { exact: true }).first().waitFor();
  await page.waitForSelector("[aria-busy=false]");
}

/** Puts the cursor after a constant in the first or the last function. */
async function goToConstant(page: Page, place: "first" | "last"): Promise<void> {
  const [edge, arrow, lines] = place === "first" ? ["Home", "ArrowDown", 7] : ["End", "ArrowUp", 8];
  await page.getByRole("textbox").press(`ControlOrMeta+${edge}`);
  for (let line = 0; line < lines; line++) await page.keyboard.press(arrow);
  await page.keyboard.press("End");
}

/** The times from a key that overwrites a digit to the end of the main thread's work on the frame that shows the new output. */
async function keystrokeTimes(page: Page): Promise<number[]> {
  const times: number[] = [];
  for (let stroke = 0; stroke < KEYSTROKES; stroke++) {
    await page.keyboard.press("Shift+ArrowLeft");
    await page.evaluate("void (window.painted = nextPaint())");
    // The output waits for a frame, so the keys must fall evenly over the time between two frames, as a person's do.
    await sleep(PAUSE_MS + FRAME_MS * Math.random());
    await page.keyboard.press(String((stroke % 4) + 6));
    // Asking at once would take processor time from the page.
    await sleep(PAUSE_MS);
    times.push(await page.evaluate<number>("painted"));
  }
  return times;
}

/** The least that a page with a worker can do for a key. Its time is the browser's own. */
const ECHO = `<textarea>0</textarea><div aria-label="Output"><pre></pre></div><script>
  const worker = new Worker(URL.createObjectURL(new Blob(["onmessage = ({ data }) => postMessage(data)"])));
  oninput = ({ target }) => worker.postMessage(target.value);
  worker.onmessage = ({ data }) => (document.querySelector("pre").textContent = data);
</script>`;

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

function timeCommand(args: string[], input: string): number {
  const start = performance.now();
  const { status, stderr } = command(args, input);
  if (status !== 0) throw new Error(`backlit ${args.join(" ")} failed: ${stderr}`);
  return performance.now() - start;
}

const site = await serve("dist");
const browser = await chromium.launch(chromiumOptions);
const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, permissions: ["clipboard-read", "clipboard-write"] });
await page.addInitScript(PROBES);
console.log(`| Chromium ${browser.version()} | Median (middle half) | Aim |\n| --- | ---: | --- |`);

site.files.set("echo.html", ECHO);
await page.goto(`${site.url}echo.html`);
await page.getByRole("textbox").press("End");
row("Keystroke to painted output, a bare page whose worker only echoes", spread(await keystrokeTimes(page), "ms"));

await page.goto(site.url);
await page.waitForSelector("[aria-busy=false]");
await paste(page, mixer("mix0", 300));
await goToConstant(page, "first");
row("Keystroke to painted output, 300-line function", spread(await keystrokeTimes(page), "ms"), "16 ms");

const large = largeModule(30_000);
await paste(page, large);
await page.getByRole("combobox", { name: "Function" }).waitFor();
await page.waitForTimeout(1000);
const longest = await page.evaluate<number>("Math.max(0, ...longTasks)");
row("Longest main-thread task while 30,000 lines are pasted and compiled, once (0: none of 50 ms)", `${longest.toFixed(0)} ms`, "100 ms");
for (const place of ["first", "last"] as const) {
  await goToConstant(page, place);
  row(`Keystroke to painted output in the ${place} function of those 30,000 lines`, spread(await keystrokeTimes(page), "ms"), "50 ms");
}

// They take turns, so that a slow moment of the machine falls on both.
await page.evaluate((source) => Object.assign(window, { source }), large);
const turns: { native: number; inWasm: number }[] = [];
for (let turn = 0; turn < TURNS; turn++) {
  const native = timeCommand(["compile", "-", "--threads", "1"], large);
  const inWasm = await page.evaluate<number>(`(async () => {
    const { compile } = await import("./backlit.js");
    const start = performance.now();
    await compile(source, { explain: false });
    return performance.now() - start;
  })()`);
  turns.push({ native, inWasm });
}
row("Compiling them with the command, one thread", spread(turns.map((turn) => turn.native), "ms"));
row("Compiling them with `backlit.js`", spread(turns.map((turn) => turn.inWasm), "ms"));
row("The second against the first", spread(turns.map(({ native, inWasm }) => inWasm / native), "times", 2), "2 times");

const running: { native: number; inWasm: number }[] = [];
await page.evaluate((source) => Object.assign(window, { source }), CHECKSUM);
for (let turn = 0; turn < RUN_TURNS; turn++) {
  const native = timeCommand(["run", "-", "--args", CHECKSUM_ARGS], CHECKSUM);
  const inWasm = await page.evaluate<number>(`(async () => {
    const { run } = await import("./backlit.js");
    const start = performance.now();
    const { outcome, steps } = (await run(source, { args: "${CHECKSUM_ARGS}" })).run;
    if (outcome !== "exited") throw new Error("the program did not finish: " + outcome);
    window.steps = steps;
    return performance.now() - start;
  })()`);
  running.push({ native, inWasm });
}
const millions = (await page.evaluate<number>("steps")) / 1e6;
for (const [how, side] of [["the command", "native"], ["`backlit.js`", "inWasm"]] as const) {
  const rates = running.map((turn) => (1000 * millions) / turn[side]);
  row(`Simulating ${millions.toFixed(0)} million packets with ${how}`, spread(rates, "million a second"));
}

await browser.close();
site.close();
