import { execFileSync } from "node:child_process";
import { command, DOUBLE_WRITE, scale } from "./support/programs";
import { expect, test } from "./support/playground";

test.beforeEach(({ playground }) => playground.open());

test("clang's IR gives the same assembly as the command", async ({ playground, page }) => {
  const filter = "void filter(short *out, const short *in, const short *taps, int n) { for (int i = 0; i < n; i++) { int sum = 0; for (int k = 0; k < 8; k++) sum += in[i + k] * taps[k]; out[i] = sum >> 15; } }";
  const ir = execFileSync("clang-22", ["--target=hexagon", "-O2", "-S", "-emit-llvm", "-xc", "-", "-o", "-"], { input: filter, encoding: "utf8" });
  await playground.paste(ir);
  await expect(page.getByText("LLVM IR for Hexagon")).toBeVisible();
  const { stdout } = command(["compile", "-"], ir);
  expect(stdout).toContain("filter:");
  expect(await playground.output.textContent()).toBe(stdout);
});

test("a double write is an error on both writes", async ({ playground, page }) => {
  await playground.input.fill(DOUBLE_WRITE);
  await expect(playground.diagnostics).toContainText("double-write");
  await expect(page.getByText("Hexagon assembly", { exact: true })).toBeVisible();
  await expect(playground.input.locator(".cm-lintRange-error")).toHaveText([/r0/, /r0/]);
  await expect(playground.diagnostics.getByRole("button", { name: "1:3", exact: true }).first()).toBeVisible();
  await expect(playground.diagnostics.getByRole("button", { name: "1:12", exact: true }).first()).toBeVisible();
});

test("the kind of input and its target are recognised, and coloured", async ({ playground, page }) => {
  await playground.paste(`target triple = "armv7a-linux-gnueabihf"\n${scale(3)}`);
  await expect(page.getByText("LLVM IR for ARM")).toBeVisible();
  await expect(playground.input.locator(".operation")).toContainText(["mul", "xor", "ret"]);
  await playground.paste(command(["compile", "-", "--emit", "mir", "--stop-after", "hexagon-isel"], scale(3)).stdout);
  await expect(page.getByText("MIR for Hexagon")).toBeVisible();
  await expect(playground.output.locator(".operation")).toContainText(["M2_mpyi"]);
  await playground.paste("{ r1:0 = combine(r2,#7) } // note");
  await expect(playground.input.locator(".register")).toHaveText(["r1:0", "r2"]);
  await expect(playground.input.locator(".comment")).toHaveText("// note");
});

test("the output follows each keystroke, and the choice of target, CPU and level", async ({ playground, page }) => {
  await playground.paste(scale(41));
  await playground.input.getByText("41").click({ position: { x: 1, y: 5 } });
  await page.keyboard.type("3");
  await expect(playground.output).toContainText("341");
  for (const [target, cpu] of [["arm", "cortex-a9"], ["hexagon", "hexagonv60"]]) {
    await playground.choose("Target", target);
    await playground.choose("CPU", cpu);
    expect(await playground.output.textContent()).toBe(command(["compile", "-", "--target", target, "--cpu", cpu], scale(341)).stdout);
  }
  await playground.choose("Level", "-O0");
  expect(await playground.output.textContent()).toBe(command(["compile", "-", "--cpu", "hexagonv60", "-O0"], scale(341)).stdout);
});

test("the saved text and the colours follow edits that add, join and remove lines", async ({ playground, page }) => {
  await playground.paste(`; é😀\n${scale(41)}; end`);
  const colours = () => playground.input.locator(".cm-line").evaluateAll((lines) => lines.map((line) => line.innerHTML));
  const edits = ["ControlOrMeta+End Enter 7", "ArrowUp Home Backspace", "ControlOrMeta+Home End Delete", "Enter", "ArrowDown Home ;", "Shift+ArrowDown Shift+ArrowDown Delete", "ControlOrMeta+z", "Alt+ArrowUp", "ControlOrMeta+Home Enter"];
  for (const keys of edits) {
    for (const key of keys.split(" ")) await playground.input.press(key);
    await expect.poll(() => playground.savedTexts()).toEqual([await playground.text()]);
  }
  await playground.input.getByText("mul").click();
  await page.keyboard.type("; ");
  await playground.settled();
  const edited = await colours();
  await playground.reload();
  expect(await colours()).toEqual(edited);
});

test("bad IR is underlined at its place, with an excerpt", async ({ playground }) => {
  await playground.paste('define i32 @f(i32 %x) {\n  %"😀" = mul i32 %x, %lost\n  ret i32 %"😀"\n}');
  await expect(playground.input.locator(".cm-lintRange-error")).toHaveText("%lost");
  await expect(playground.diagnostics).toContainText('%"😀" = mul i32 %x, %lost');
  await expect(playground.diagnostics).toContainText("2:22");
});

test("one click applies a fix, and undo takes it back", async ({ playground }) => {
  await playground.paste("{ r0 = mpyi(r1,r2); r3 = mpyi(r4,r5); r6 = mpyi(r7,r8) }");
  await playground.diagnostics.getByRole("button", { name: "Fix" }).first().click();
  await expect(playground.diagnostics).toHaveText("No problems");
  await expect(playground.output.getByRole("group", { name: "Packet on line" })).toHaveCount(2);
  await playground.input.press("ControlOrMeta+z");
  await expect(playground.diagnostics).toContainText("1 error");
});

test("a file is opened, in any encoding, or dropped", async ({ playground, page }) => {
  const choose = (name: string, buffer: Buffer) => page.getByLabel("Open file").setInputFiles({ name, buffer, mimeType: "text/plain" });
  await choose("wide.ll", Buffer.from(`\ufeff${scale(5, "opened")}`, "utf16le"));
  await expect(playground.output).toContainText("opened:");

  const dataTransfer = await page.evaluateHandle((text) => {
    const dragged = new DataTransfer();
    dragged.items.add(new File([text], "dropped.ll"));
    return dragged;
  }, scale(5, "dropped"));
  await playground.input.dispatchEvent("drop", { dataTransfer });
  await expect(playground.output).toContainText("dropped:");
  await expect(playground.input).not.toContainText("opened");

  await choose("module.bc", Buffer.from([0x42, 0x43, 0xc0, 0xde, 0, 1, 2, 3]));
  await expect(page.getByText("llvm-dis").first()).toBeVisible();
});

test("an example opens from the gallery, and its options leave with it", async ({ playground, page }) => {
  await playground.button("Examples").click();
  await page.getByRole("dialog").getByRole("button", { name: "hexagon-cext-opt" }).first().click();
  await expect(page.getByRole("dialog")).toHaveCount(0);
  await expect(playground.output).toContainText("hexagon-cext-opt");
  await playground.paste(scale(9));
  expect(await playground.output.textContent()).toBe(command(["compile", "-"], scale(9)).stdout);
});

test("the hint gives the commands that make an input for the target", async ({ playground, page }) => {
  await playground.choose("Target", "arm");
  await playground.button("From C or Rust").click();
  await expect(page.getByRole("dialog")).toContainText(/clang --target=armv7a.* -mcpu=cortex-a15.*rustc .*llc /);
  await playground.button("Copy: LLVM IR from Rust").click();
  expect(await playground.clipboard()).toContain("--emit=llvm-ir");
});

test("markup in a symbol, a comment or a link stays text", async ({ playground, page }) => {
  const markup = "<img src=x onerror=alert(1)>";
  await playground.paste(`; ${markup}\n${scale(1, `"${markup}"`)}${scale(2)}define void @bad() {\n  call void @"<img src=y>"(i32 %"${markup}")\n}`);
  await playground.button("Share").click();
  await page.reload();
  await expect(playground.diagnostics).toContainText("<img");
  await expect(playground.output).toContainText(markup);
  for (const view of ["Passes", "Packets", "Graph"]) {
    await playground.view(view);
    await expect(page.locator("img[src]")).toHaveCount(0);
  }
  await playground.button("Embed").click();
  await expect(page.getByRole("dialog")).toContainText("&lt;img src=x");
  await expect(page.locator("img[src]")).toHaveCount(0);
});
