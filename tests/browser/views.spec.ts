import { readFileSync } from "node:fs";
import { command, largeModule, mixer, scale } from "./support/programs";
import { expect, test } from "./support/playground";

test.describe("code", () => {
  test.beforeEach(async ({ playground }) => {
    await playground.open();
    await playground.paste(scale(77));
  });

  test("is copied and downloaded", async ({ playground, page }) => {
    const { stdout } = command(["compile", "-"], scale(77));
    await playground.button("Copy").click();
    expect(await playground.clipboard()).toBe(stdout);
    const [download] = await Promise.all([page.waitForEvent("download"), playground.button("Download").click()]);
    expect([download.suggestedFilename(), readFileSync(await download.path(), "utf8")]).toEqual(["output.s", stdout]);
  });

  test("is selected line for line, also beyond the coloured lines", async ({ playground }) => {
    await playground.paste(largeModule(600));
    const selected = await playground.output.locator("pre").evaluate((listing) => {
      getSelection()?.selectAllChildren(listing);
      return String(getSelection());
    });
    expect(selected.trimEnd()).toBe(command(["compile", "-"], largeModule(600)).stdout.trimEnd());
  });

  test("pointing lights the other side, and tells about the instruction", async ({ playground, page }) => {
    await playground.output.getByText("mpyi").hover();
    await expect(playground.input.locator(".lit")).toContainText("mul i32");
    await expect(playground.inspector).toContainText(/M2_mpyi.*Slots2.*3.*Latency.*Coresv60/);
    await playground.input.getByText("mul").hover();
    await expect(playground.output.locator(".lit")).toContainText("mpyi");
    await page.getByRole("heading", { name: "Backlit" }).hover();
    await expect(page.locator(".lit")).toHaveCount(0);
  });

  test("the arrow keys point too", async ({ playground, page }) => {
    const row = command(["compile", "-"], scale(77)).stdout.split("\n").findIndex((line) => line.includes("mpyi"));
    await playground.output.getByRole("group", { name: "Code" }).focus();
    for (let step = 0; step <= row; step++) await page.keyboard.press("ArrowDown");
    await expect(playground.inspector).toContainText("M2_mpyi");
    await expect(playground.input.locator(".lit")).toContainText("mul i32");
  });

  test("the last good output stays, dimmed, while the input is broken", async ({ playground, page }) => {
    await playground.input.getByText("xor").click();
    await page.keyboard.type("(");
    await expect(playground.diagnostics).toContainText("1 error");
    await expect(page.getByText("Last good output")).toBeVisible();
    await expect(playground.output).toContainText("mpyi");
    await expect(playground.output.locator("..")).toHaveCSS("opacity", "0.55");
    await page.keyboard.press("Backspace");
    await expect(playground.output.locator("..")).toHaveCSS("opacity", "1");
  });

  test("a refused function leaves the others", async ({ playground }) => {
    await playground.paste(`define fp128 @wide(i32 %x) {\n  %y = call i32 @llvm.x86.sse42.crc32.32.32(i32 %x, i32 %x)\n  unreachable\n}\ndeclare i32 @llvm.x86.sse42.crc32.32.32(i32, i32)\n${scale(1, "other")}`);
    await expect(playground.diagnostics).toContainText("unsupported");
    await expect(playground.output).toContainText("other:");
  });

  test("a long output is virtualized", async ({ playground }) => {
    await playground.paste(largeModule(6000));
    expect(await playground.output.locator(".row").count()).toBeLessThan(150);
    await expect(playground.output).not.toContainText("mix7:");
    await playground.choose("Function", "mix7");
    await expect(playground.output.getByText("mix7", { exact: true }).first()).toBeInViewport();
    await playground.output.getByRole("group").evaluate((scroller) => scroller.scrollTo(0, scroller.scrollHeight));
    await expect(playground.output.getByText(/\.size\s+mix19/)).toBeInViewport();
  });
});

test.describe("passes", () => {
  test("each shows its diff, its change in size and its remarks", async ({ playground, page }) => {
    await playground.open("#example=start/dot-product");
    await playground.view("Passes");
    const pipeline = page.getByRole("list", { name: "Pipeline" });
    await pipeline.getByRole("button", { name: /^hexagon-isel/ }).click();
    await expect(playground.output.locator("del")).toContainText(["mul"]);
    await expect(playground.output.locator("ins")).toContainText(["M2_maci"]);
    await expect(pipeline.getByRole("button", { name: /[−+]\d+ (inst|word)/ }).first()).toBeVisible();

    const report = JSON.parse(command(["compile", "static/examples/start/dot-product.ll", "--emit", "json"]).stdout);
    const remark = report.remarks.find((found) => found.kind === "done" && !found.routine && found.stageLine);
    await pipeline.getByRole("button", { name: new RegExp(`^${remark.stage}`) }).first().click();
    await expect(playground.output.locator(".side ~ .remark")).toContainText([remark.message.replaceAll("`", "")]);
  });

  test("arrow keys walk the pipeline, sideways from change to change", async ({ playground, page }) => {
    await playground.open();
    await playground.paste(scale(1) + mixer("second", 24));
    await playground.view("Passes");
    await playground.choose("Function", "second");
    const { stages } = JSON.parse(command(["compile", "-", "--emit", "json"], mixer("second", 24)).stdout);
    const current = page.locator("[aria-current=step] .name");
    await current.click();
    await page.keyboard.press("Home");
    await expect(playground.output).toContainText("%word1");
    await page.keyboard.press("ArrowDown");
    await expect(current).toHaveText(stages[1].pass);
    for (const { pass } of stages.slice(2).filter((stage) => stage.changed)) {
      await page.keyboard.press("ArrowRight");
      await expect(current).toHaveText(pass);
      await expect(playground.output.locator("strong").first()).toHaveText(pass);
    }
  });

  test("a switch shows what the final code loses", async ({ playground, page }) => {
    await playground.open();
    await playground.view("Passes");
    await page.getByRole("switch", { name: "Run hardware-loops" }).uncheck();
    await expect(playground.output).toContainText(/Switched off, the final code has [−+]\d+ packet/);
    await expect(playground.output.locator("del")).toContainText(["loop0"]);
    await playground.view("Code");
    await expect(playground.output).not.toContainText("loop0(");
    await playground.button("Switch all on").click();
    await expect(playground.output).toContainText("loop0(");
  });
});

test.describe("packets", () => {
  test.beforeEach(({ playground }) => playground.open());

  test("are drawn with slots, extenders, duplexes, new values, lanes and usage", async ({ playground }) => {
    await playground.paste(`{ loop0(again,#8); r9 = ##100000 }
again:
{ r10 = mpyi(r11,r12); memw(r13+#0) = r10.new }
{ r0 = #1; r1 = memw(r2+#0) }
{ v0.w = vadd(v1.w,v2.w) }:endloop0
done:
{ jumpr r31 }`);
    const packet = (line: number) => playground.output.getByRole("group", { name: `Packet on line ${line}` });
    await expect(packet(1)).toContainText("r9 = ##100000 + extender");
    await expect(packet(3).getByRole("group", { name: "Slot 0" })).toContainText("r10.new");
    await expect(packet(3)).toContainText(/0 ← \.new ← [23]/);
    await expect(packet(4)).toContainText(/1 word.*duplex/);
    await expect(packet(5)).toContainText(/HVX .*ends loop0/);
    await expect(playground.output).toContainText("again: loop 3 packets, 5 of 12 slots (42%)");
    await expect(playground.output).toContainText("done: 1 packet, 1 of 4 slots (25%)");
  });

  test("an illegal one is drawn with its conflict, on whichever page it is", async ({ playground }) => {
    await playground.paste("{ r0 = #1 }\n".repeat(250) + "{ r0 = mpyi(r1,r2); r3 = mpyi(r4,r5); r6 = mpyi(r7,r8); r9 = #1 }");
    const packet = playground.output.getByRole("group", { name: "Packet on line 251" });
    await expect(packet).toContainText("needs slot 2 or 3");
    await expect(packet.locator(".conflict .code")).toHaveText([/mpyi/, /mpyi/, /mpyi/]);
    await playground.button("Previous").click();
    await expect(playground.output).toContainText("Page 2 of 3");
  });

  test("HVX can be switched off", async ({ playground, page }) => {
    await playground.paste("{ v0.w = vadd(v1.w,v2.w) }");
    await page.getByLabel("HVX").uncheck();
    await expect(playground.diagnostics).toContainText("1 error");
  });

  test("of compiled code lead back to the input", async ({ playground }) => {
    await playground.paste(scale(3));
    await playground.view("Packets");
    await playground.output.getByRole("group", { name: /Slot [23]/ }).getByText("mpyi").hover();
    await expect(playground.input.locator(".lit")).toContainText("mul i32");
  });
});

test("bits are drawn as strips of 32 or 64", async ({ playground }) => {
  await playground.open();
  await playground.paste("define i64 @f(i32 %x, i64 %y) {\n  %a = shl i32 %x, 8\n  %b = zext i32 %a to i64\n  %c = lshr i64 %y, 40\n  %d = add i64 %b, %c\n  ret i64 %d\n}");
  await playground.view("Bits");
  await expect(playground.output.getByRole("img", { name: /: bits 31 to 8 are %\d+\[23:0\]; bits 7 to 0 are 0/ }).first()).toBeVisible();
  await expect(playground.output.getByRole("img", { name: /: bits 63 to 24 are 0/ }).first()).toBeVisible();
});

test("the graph is that of the chosen stage", async ({ playground }) => {
  await playground.open();
  await playground.view("Graph");
  await expect(playground.output.getByRole("listitem")).toHaveText([/^%?entry.*Goes to %?done, %?loop/, /^%?loop.*mul/, /^%?done/]);
  await expect(playground.output.locator(".edge")).toHaveCount(4);
  await expect(playground.output.locator(".edge.back")).toHaveCount(1);
  await playground.choose("After pass", "hexagon-isel");
  await expect(playground.output.getByRole("listitem").first()).toContainText("bb.0");
});
