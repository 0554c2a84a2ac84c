// Further files for `#include` and `.include`.

import { check } from "../../dist/backlit.js";
import { expect, test } from "./support/playground";

const MAIN = '#include "asm/regs.h"\n{ FIRST = #1; SECOND = #2 }\n';
const HEADER = "#define FIRST r4\n";
const file = (name: string, text: string) => ({ name, buffer: Buffer.from(text), mimeType: "text/plain" });

test("included files and macros are followed, and go with drafts, links and snippets", async ({ playground, page, site }) => {
  await playground.open();
  await page.getByLabel("Open file").setInputFiles([file("regs.h", HEADER), file("main.S", MAIN)]);
  await playground.button("Includes (1)").click();
  await page.getByRole("textbox", { name: "Macros" }).fill("SECOND=r4");
  await expect(playground.diagnostics).toContainText("r4 is written twice");
  await page.getByRole("textbox", { name: "regs.h" }).fill("#define FIRST r5\n");
  await expect(playground.diagnostics).toHaveText("No problems");
  await page.keyboard.press("Escape");
  await playground.button("Share").click();
  await expect(page).toHaveURL(/#v1\./);

  for (const fragment of ["", new URL(page.url()).hash]) {
    await expect.poll(() => page.evaluate(() => JSON.stringify(localStorage))).toContain("FIRST r5");
    const other = await playground.secondTab(fragment);
    expect(await other.text()).toBe(MAIN);
    await expect(other.diagnostics).toHaveText("No problems");
    await other.page.close();
  }
  await playground.button("Embed").click();
  site.files.set("docs.html", (await page.getByRole("dialog").locator("pre").first().textContent()) ?? "");
  await page.goto(`${site.url}docs.html`);
  await expect(playground.output.getByRole("group", { name: "Packet on line 2" })).toContainText("1 word");
});

test("a file is created by name, and an error in it has its place there", async ({ playground, page }) => {
  await playground.open();
  await playground.paste('.include "body.s"\n{ jumpr r31 }\n');
  await playground.button("Includes").click();
  await page.getByLabel("Name of a new file").fill("body.s");
  await playground.button("Create").click();
  await page.getByRole("textbox", { name: "body.s" }).fill("\n{ r0 = #1; r0 = #2 }\n");
  await expect(playground.diagnostics).toContainText(/double-write.*body\.s:2:/);
  await playground.button("Remove body.s").click();
  await expect(playground.diagnostics).toContainText("missing-include");
  await playground.button("Put back body.s").click();
  await expect(playground.diagnostics).toContainText("double-write");
});

test("backlit.js takes files, folders and macros", async () => {
  const preprocessor = { files: { "include/asm/regs.h": HEADER }, includeDirs: ["include"], defines: ["SECOND=r4"] };
  const { diagnostics } = await check(MAIN, { preprocessor });
  expect(diagnostics.map(({ code }) => code)).toEqual(["double-write"]);
});
