// Remarks, and the reasons for Hexagon's packets.

import { readFileSync } from "node:fs";
import { compile } from "../../dist/backlit.js";
import { expect, test } from "./support/playground";

const EXAMPLES = ["hexagon/pipelining", "hexagon/shared-extenders", "shared/merge-accesses"];
const SOURCE = EXAMPLES.map((name) => readFileSync(`static/examples/${name}.ll`, "utf8").replaceAll(/^(;|target ).*\n/gm, "")).join("");
const plain = (message: string) => message.replaceAll("`", "");

test.beforeEach(({ playground }) => playground.open());

test("remarks are listed in the order of the report, with the routine ones folded away, and can be filtered", async ({ playground, page }) => {
  const { remarks, functions } = await compile(SOURCE);
  const shown = async () => (await playground.settled(), playground.output.locator(".message").allTextContents());
  const expectShown = async (wanted: (remark: (typeof remarks)[number]) => boolean) => {
    const expected = remarks.filter(wanted).map(({ message }) => plain(message));
    expect(expected).not.toEqual([]);
    expect(await shown()).toEqual(expected);
  };
  await playground.paste(SOURCE);
  await playground.view("Remarks");
  await expectShown((remark) => !remark.routine && remark.function === functions[0].name);

  await page.getByLabel("All functions").check();
  await expectShown((remark) => !remark.routine);

  await page.getByLabel(/routine remarks/).check();
  await playground.choose("Kind", "done");
  await expectShown((remark) => remark.kind === "done");
  await playground.choose("Pass", "merge-accesses");
  await expectShown((remark) => remark.kind === "done" && remark.pass === "merge-accesses");
});

test("a remark stands under its own instruction, not under the first that came from its line", async ({ playground, page }) => {
  const { remarks, stages } = await compile(SOURCE);
  const stageOf = ({ stage: pass, function: name }) => stages.find((stage) => stage.changed && stage.pass === pass && stage.function === name);
  const remark = remarks.find((found) => stageOf(found)?.origins.slice(0, Math.max(found.stageLine - 1, 0)).includes(found.line));
  await playground.paste(SOURCE);
  await playground.view("Passes");
  await playground.choose("Function", remark.function);
  await page.getByRole("button", { name: new RegExp(`^${remark.stage}`) }).click();
  await playground.settled();
  if (remark.routine) await page.getByLabel(/routine remark/).check();
  const above = playground.output.locator(".remark", { hasText: plain(remark.message) }).locator("xpath=preceding-sibling::div[contains(@class, 'side')][1]");
  await expect(above).toContainText([stageOf(remark).text.split("\n")[remark.stageLine - 1].trim()]);
});

test("each instruction says why it is not in the packet before", async ({ playground }) => {
  await playground.paste(`{ r1 = memw(r0+#0); r5 = mpyi(r6,r7); r8 = mpyi(r6,r6) }
{ r2 = add(r1,#1); r9 = mpyi(r7,r7) }`);
  const reasons = playground.output.getByRole("group", { name: "Packet on line 2" }).locator(".hazard");
  await expect(reasons).toHaveText([/^r2 = add\(r1,#1\): .*r1/, /^r9 = mpyi\(r7,r7\): .*slot/]);
});
