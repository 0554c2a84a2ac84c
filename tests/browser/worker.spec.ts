import { readdirSync, readFileSync } from "node:fs";
import { inflateSync } from "node:zlib";
import { largeModule, scale } from "./support/programs";
import { expect, test } from "./support/playground";

/** Put before the real worker, this makes it misbehave on inputs that ask for it. */
const FAULTS = `addEventListener("message", ({ data }) => {
  const source = data.method === "answer" ? new TextDecoder().decode(data.argument[0]) : "";
  if (source.includes("; crash")) throw new Error("out of luck");
  if (source.includes("; hang")) for (;;);
  if (source.includes("; dawdle")) for (const end = Date.now() + 200; Date.now() < end; );
});`;

/** The worker's script or module for Hexagon. */
const named = (prefix: string) => readdirSync("dist").find((file) => file.startsWith(`${prefix}hexagon-`)) ?? prefix;

test.beforeEach(({ site }) => {
  site.files.set(named("worker-"), FAULTS + readFileSync(`dist/${named("worker-")}`, "utf8"));
});

test("a stale result is never shown", async ({ playground, page }) => {
  await playground.open();
  await playground.output.evaluate((output) => {
    const note = () => output.textContent?.includes("stale") && document.body.setAttribute("data-saw", "stale");
    new MutationObserver(note).observe(output, { subtree: true, childList: true, characterData: true });
  });
  await playground.input.evaluate(async (editor, texts) => {
    for (const text of texts) {
      editor.dispatchEvent(new KeyboardEvent("keydown", { key: "a", ctrlKey: true }));
      editor.dispatchEvent(Object.assign(new Event("paste"), { clipboardData: { getData: () => text } }));
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
  }, [`; dawdle\n${scale(1, "stale")}`, scale(1, "fresh")]);
  await expect(playground.output).toContainText("fresh:");
  await expect(playground.input).not.toContainText("stale");
  await expect(page.locator("body")).not.toHaveAttribute("data-saw");
});

test("a link that is made during a compilation has the pass that was asked for", async ({ playground, page }) => {
  await playground.open();
  await playground.view("Passes");
  await playground.append("; hang");
  await page.getByRole("button", { name: /^regalloc/ }).click();
  await playground.button("Share").click();
  await expect(page).toHaveURL(/#v1\./);
  const shared = JSON.parse(inflateSync(Buffer.from(page.url().split("#v1.")[1], "base64url")).toString());
  expect(shared.focus.pass).toBe("regalloc");
});

test("a long run shows progress, and can be cancelled", async ({ playground, page }) => {
  await playground.open();
  await playground.replace(`; hang\n${scale(1)}`);
  await expect(page.getByRole("progressbar")).toBeVisible();
  await playground.button("Cancel").click();
  await expect(page.getByText("Cancelled.")).toBeVisible();
  await expect(page.getByRole("button", { name: "Copy", disabled: false })).toHaveCount(0);
  await expect.poll(() => page.workers().length).toBe(0);
  await playground.paste(scale(1, "next"));
  await expect(playground.output).toContainText("next:");
});

test("progress counts functions", async ({ playground, page }) => {
  await playground.open();
  await playground.replace(`; dawdle\n${largeModule(300_000)}`);
  await expect(page.getByRole("progressbar")).toHaveAttribute("max", "1000");
});

test("a crashed worker is replaced, without a second download, and the input is kept", async ({ playground, page, site }) => {
  page.removeAllListeners("pageerror");
  await playground.open();
  await playground.paste(`${scale(1, "kept")}; crash`);
  await expect(page.getByRole("alert")).toContainText("out of luck");
  await page.keyboard.press("Backspace");
  await expect(playground.output).toContainText("kept:");
  await expect(page.getByRole("alert")).toHaveCount(0);
  expect(site.requests.filter((file) => file.startsWith("compiler-"))).toHaveLength(1);
});

test("a hung worker is replaced", async ({ playground, page }) => {
  await page.clock.install();
  await playground.open();
  await playground.replace(`${scale(1, "kept")}; hang`);
  await expect(page.getByRole("progressbar")).toBeVisible();
  await page.clock.fastForward("01:01");
  await expect(page.getByRole("alert")).toContainText("no sign of life");
  await page.keyboard.press("Backspace");
  await expect(playground.output).toContainText("kept:");
});

test("a compiler that fails to load can be tried again", async ({ playground, page, site }) => {
  site.files.set(named("compiler-"), null);
  await playground.open();
  await expect(page.getByRole("alert")).toContainText("could not be loaded");
  site.files.clear();
  await playground.button("Try again").click();
  await expect(playground.output).toContainText("dot:");
});
