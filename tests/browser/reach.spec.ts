// What people reach for.

import { command, largeModule, scale } from "./support/programs";
import { expect, test } from "./support/playground";

test.beforeEach(({ playground }) => playground.open());

test("the editor finds text that is far out of view", async ({ playground, page }) => {
  await playground.paste(`${largeModule(900)}; needle`);
  await playground.input.press("ControlOrMeta+Home");
  const field = page.getByRole("textbox", { name: "Find" });
  // The search is fetched once the editor has the focus.
  await expect(async () => {
    await page.keyboard.press("ControlOrMeta+f");
    await expect(field).toBeVisible({ timeout: 500 });
  }).toPass();
  await field.pressSequentially("needle");
  await page.keyboard.press("Enter");
  await expect(playground.input.getByText("needle")).toBeInViewport();
});

test("the function menu scrolls the editor", async ({ playground }) => {
  await playground.paste(largeModule(900));
  await playground.choose("Function", "mix1");
  await expect(playground.input.getByText("@mix1")).toBeInViewport();
});

test("Code keeps its place when an edit adds code above it", async ({ playground, page }) => {
  await playground.paste(`; The cursor here points at no code.\n${largeModule(900)}`);
  await playground.choose("Function", "mix1");
  await playground.output.getByRole("group").evaluate((scroller) => scroller.scrollTo(0, scroller.scrollHeight));
  const last = playground.output.locator(".row", { hasText: /\.size\s+mix2/ });
  await expect(last).toBeInViewport();
  await playground.input.press("ControlOrMeta+Home");
  await page.keyboard.insertText(["a", "b", "c", "d", "e", "f"].map((name) => scale(1, name)).join(""));
  await expect(playground.menu("Function").getByRole("option")).toHaveCount(9);
  await expect(last).toBeInViewport();
});

test("a fix is in view with its error, and the fixed assembly can be copied", async ({ playground, page }) => {
  await page.setViewportSize({ width: 844, height: 390 });
  await playground.paste("{ r0 = mpyi(r1,r2); r3 = mpyi(r4,r5); r6 = mpyi(r7,r8) }");
  const fix = playground.diagnostics.getByRole("button", { name: "Fix" }).first();
  await playground.diagnostics.scrollIntoViewIfNeeded();
  await expect(fix).toBeInViewport({ ratio: 0.9 });
  await fix.click();
  await expect(playground.diagnostics).toHaveText("No problems");
  await playground.button("Copy").click();
  expect(await playground.clipboard()).toBe(await playground.text());
});

test("no label of Bits is cut off", async ({ playground, page }) => {
  await page.setViewportSize({ width: 390, height: 844 });
  await playground.paste("define i32 @f(i32 %x) {\n  %a = lshr i32 %x, 17\n  %b = and i32 %a, 5\n  ret i32 %b\n}");
  await playground.view("Bits");
  const labels = playground.output.locator(".copy > span");
  await expect(labels.first()).toBeVisible();
  expect(await labels.evaluateAll((all) => all.filter((label) => label.scrollWidth > label.clientWidth).map((label) => label.textContent))).toEqual([]);
});

for (const [width, height] of [[844, 390], [360, 520]]) {
  test(`the diff has room on a screen of ${width} by ${height}`, async ({ playground, page }) => {
    await page.setViewportSize({ width, height });
    await playground.view("Passes");
    expect((await playground.output.getByRole("group", { name: "Passes" }).boundingBox())?.height).toBeGreaterThan(150);
  });
}

test("no tooltip shows a backtick", async ({ playground, page }) => {
  await playground.view("Passes");
  await expect(page.locator('[title*="`"]')).toHaveCount(0);
  await playground.paste("{ r0 = #1; r0 = #2 }");
  await playground.input.locator(".cm-lintRange-error").last().hover();
  await expect(page.locator(".cm-tooltip-lint")).toContainText("r0 is written");
  await expect(page.locator(".cm-tooltip-lint")).not.toContainText("`");
});

test.describe("MIR", () => {
  const selected = () => command(["compile", "-", "--stop-after", "hexagon-isel"], scale(3)).stdout;
  const pipeline = "[aria-label=Pipeline] .name";

  test("goes through the passes of its RUN line, or those that are chosen", async ({ playground, page }) => {
    await playground.paste(`# RUN: llc -mtriple=hexagon -run-pass=hexagon-cext-opt,absent -o - %s\n${selected()}`);
    await playground.view("Passes");
    await expect(page.locator(pipeline)).toHaveText(["input", "hexagon-cext-opt"]);
    await expect(page.getByText("Backlit cannot run absent")).toBeVisible();
    await playground.choose("Add a pass", "hexagon-bit-simplify");
    await playground.button("Do not run hexagon-cext-opt").click();
    await expect(page.locator(pipeline)).toHaveText(["input", "hexagon-bit-simplify"]);
    await playground.button("Run all passes").click();
    await expect.poll(() => page.locator(pipeline).count()).toBeGreaterThan(2);
  });

  test("says why no pass applies", async ({ playground }) => {
    await playground.paste(selected());
    await playground.choose("Level", "-O0");
    await expect(playground.diagnostics).toContainText(/no pass ran.*-O0/);
    await playground.choose("Level", "-O2");
    await playground.paste(command(["compile", "-", "--target", "amdgpu", "--stop-after", "phi-node-elimination"], scale(3)).stdout);
    await expect(playground.diagnostics).toContainText(/no pass ran.*MIR in SSA form/);
  });
});
