// All that is on screen or copied belongs to the present input and settings, or is marked as old.

import { ARM_TRIPLE, command, mixer, REFUSED, scale } from "./support/programs";
import { expect, test } from "./support/playground";

test.beforeEach(({ playground }) => playground.open());

test("every view shows the chosen function, whichever was seen before", async ({ playground }) => {
  await playground.paste(scale(111, "first") + scale(222, "second"));
  await playground.view("Passes");
  await playground.view("Packets");
  await playground.choose("Function", "second");
  await expect(playground.output).toContainText("#222");
  await expect(playground.output).not.toContainText("#111");
  await playground.view("Code");
  await expect(playground.menu("Function")).toHaveValue("second");
});

test("code of another target or another file is neither shown nor copied", async ({ playground, page }) => {
  await playground.paste("define i32 @f(i32 %x) {\n  %y = call i32 @llvm.hexagon.A2.abs(i32 %x)\n  ret i32 %y\n}\ndeclare i32 @llvm.hexagon.A2.abs(i32)\n");
  await playground.choose("Target", "arm");
  await expect(playground.diagnostics).toContainText("unsupported");
  await expect(playground.output).not.toContainText("abs(");
  await expect(page.getByRole("button", { name: /Copy|Download/, disabled: false })).toHaveCount(0);

  await playground.paste(scale(1, "good"));
  await playground.openFile("bad.ll", "define i32 @f() {\n  ret i32 %lost\n}\n");
  await expect(playground.diagnostics).toContainText("%lost");
  await expect(playground.output).not.toContainText("good:");
});

test("while the input is broken, the tabs and menus work on the last good text, which is not copied", async ({ playground, page }) => {
  await playground.paste(scale(77));
  await playground.input.getByText("xor").click();
  await page.keyboard.type("(");
  await expect(page.getByText("Last good output")).toBeVisible();
  await playground.view("Graph");
  await expect(playground.output.getByRole("listitem")).toContainText(["mul"]);
  await playground.view("Code");
  await playground.choose("Target", "arm");
  await expect(playground.output).toContainText("eor");
  await expect(page.getByText("Last good output")).toBeVisible();
  await expect(playground.button("Copy")).toBeDisabled();
});

test("a text that arrives with an error shows its good functions", async ({ playground, page }) => {
  const wrong = "define i32 @wrong() {\n  ret i32 %lost\n}\n";
  await playground.openFile("two.ll", scale(1, "opened") + wrong);
  await expect(playground.output).toContainText("opened:");
  await playground.paste(scale(1, "first"));
  await playground.append(scale(2, "added") + wrong);
  await expect(playground.output).toContainText("added:");
  await expect(page.getByText("Last good output")).toHaveCount(0);
});

test("an edit puts out the highlights", async ({ playground, page }) => {
  await playground.paste(scale(77));
  await playground.input.getByText("mul").click();
  await expect(playground.output.locator(".lit")).toContainText("mpyi");
  await page.keyboard.press("ControlOrMeta+Home");
  await playground.input.getByText("xor").hover();
  await page.keyboard.press("Enter");
  await playground.settled();
  await expect(page.locator(".lit")).toHaveCount(0);
});

test("a pass that is switched off belongs to its target", async ({ playground, page }) => {
  await playground.paste(scale(1));
  await playground.view("Passes");
  await page.getByRole("switch", { name: "Run hexagon-cext-opt" }).uncheck();
  await playground.append(ARM_TRIPLE);
  await expect(page.getByRole("switch", { name: "Run peephole-opt" })).toBeChecked();
  await expect(page.getByRole("alert")).toHaveCount(0);
  await expect(page.getByText("Switched off")).toHaveCount(0);
});

test("a chosen CPU does not keep Auto from following the input", async ({ playground }) => {
  await playground.choose("CPU", "hexagonv66");
  await playground.paste(ARM_TRIPLE + scale(1));
  expect(await playground.output.textContent()).toBe(command(["compile", "-"], ARM_TRIPLE + scale(1)).stdout);
  await expect(playground.menu("CPU")).toHaveValue("");
});

test("opening a file keeps the target, and nothing ticks HVX again", async ({ playground, page }) => {
  await playground.choose("Target", "arm");
  await playground.openFile("f.ll", scale(1, "opened"));
  await expect(playground.output).toContainText("opened:");
  await expect(playground.menu("Target")).toHaveValue("arm");
  await playground.paste("{ r0 = #1 }");
  await page.getByLabel("HVX").uncheck();
  await playground.choose("Target", "hexagon");
  await playground.openFile("v.s", "{ v0.w = vadd(v1.w,v2.w) }");
  await expect(playground.diagnostics).toContainText("needs-hvx");
});

test("a refused first function leaves the others to choose", async ({ playground }) => {
  await playground.paste(REFUSED + scale(222, "second"));
  await playground.view("Graph");
  await expect(playground.output).toContainText("222");
  await expect(playground.menu("Function").getByRole("option")).toHaveText(["refused (not compiled)", "second"]);
});

test("a graph that is too large leaves its menu", async ({ playground }) => {
  await playground.paste(mixer("many", 12 * 401));
  await playground.view("Graph");
  await expect(playground.output).toContainText("400 blocks");
  await expect(playground.menu("After pass")).toBeVisible();
});

test("the graph after a pass that changed nothing is that of the pass before, and says so", async ({ playground, page }) => {
  await playground.paste(scale(1));
  await playground.view("Passes");
  await page.getByRole("button", { name: /^hexagon-branch-relax/ }).click();
  await playground.view("Graph");
  await expect(page.getByText("hexagon-branch-relax changed nothing")).toBeVisible();
  await expect(playground.output).toContainText("M2_mpyi");
});

test.describe("packets", () => {
  test("a jump back is a loop only if it can be taken again", async ({ playground }) => {
    await playground.paste(`{ if (p0) jump rare }
join:
{ jumpr r31 }
rare:
{ r0 = #1; jump join }
spin:
{ if (p0) jump spin }`);
    await expect(playground.output.locator(".usage").filter({ hasText: "loop" })).toHaveText([/^spin: loop/]);
  });

  test("the figures leave out extenders, inner loops and what follows a loop", async ({ playground }) => {
    await playground.paste(`{ loop1(outer,#4) }
outer:
{ loop0(inner,#8) }
inner:
{ immext(#99968); r9 = ##100000 }
middle:
{ r10 = mpyi(r11,r12) }:endloop0
{ r13 = add(r13,r10) }:endloop1
{ jumpr r31 }`);
    await expect(playground.output.locator(".usage")).toContainText([
      "outer: loop 2 packets, 2 of 8 slots (25%), without its inner loops",
      "inner: loop 2 packets, 2 of 8 slots (25%)",
      "middle: 1 packet, 1 of 4 slots",
    ]);
  });
});
