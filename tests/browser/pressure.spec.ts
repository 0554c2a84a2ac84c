// The register pressure of a GPU kernel, and the numbers by which it is tuned.

import type { Report } from "../../web/js/backlit";
import { readExamples } from "../../web/scripts/examples";
import { command } from "./support/programs";
import { expect, seriousViolations, test } from "./support/playground";

const ID = "amdgpu/register-pressure";

/** What the command says about the example. */
function expected() {
  const { flags, query } = readExamples().find(({ id }) => id === ID)!;
  const report: Report = JSON.parse(command(["compile", "-", "--emit", "json", ...flags], query.source).stdout);
  const amount = (name: string) => report.functions[0].resources.find((resource) => resource.name === name)?.amount;
  const pressure = (name: string) => report.pressure!.find(({ file }) => file === name)!;
  const line = (number: number) => report.output.split("\n")[number - 1].trim();
  return { source: query.source, flags, amount, pressure, line };
}

test("the plot shows the peak and its values, and is linked with the code", async ({ playground, page }) => {
  const { source, amount, pressure, line } = expected();
  const { output } = playground;
  const vgprs = pressure("VGPRs");
  await playground.open(`#example=${ID}`);
  await expect(output.getByRole("term")).toHaveText(["VGPRs", "AGPRs", "SGPRs", "LDS", "Scratch", "Occupancy"]);
  await expect(output.getByRole("definition").first()).toHaveText(`${amount("VGPRs")}`);
  await expect(output.getByRole("definition").last()).toHaveText(`${amount("waves per SIMD")} waves per SIMD, limited by VGPRs`);

  const marked = output.locator(".marked");
  await expect(marked).toHaveText(line(vgprs.peakLine));
  await expect(marked).toHaveAttribute("data-live", `${vgprs.peak}`);
  await expect(marked).toBeInViewport();
  const values = output.getByRole("group", { name: "Live at the peak" });
  await expect(values.locator("li > * > .register")).toHaveText(vgprs.values.map(({ registers }) => registers));

  const loaded = vgprs.values.find((value) => value.outputLine !== 0 && line(value.outputLine).startsWith("global_load"))!;
  await values.getByRole("listitem").nth(vgprs.values.indexOf(loaded)).click();
  await expect(marked).toHaveText(line(loaded.outputLine));
  await expect(playground.input.locator(".lit")).toHaveText(source.split("\n")[loaded.line - 1]);

  const plot = output.getByRole("img", { name: `VGPRs live along the code, ${vgprs.peak} at the peak` });
  await plot.hover({ position: { x: (await plot.boundingBox())!.width - 2, y: 50 } });
  await expect(marked).toHaveText("s_endpgm");
  await expect(marked).toBeInViewport();
  expect(await seriousViolations(page)).toEqual([]);

  await playground.button("SGPRs").click();
  await expect(output.getByText(`Peak: ${pressure("SGPRs").peak}`, { exact: true })).toBeVisible();
});

test("a widget shows the plot too, and it fits a phone", async ({ playground, page, site }) => {
  const { source, flags, pressure } = expected();
  const element = `<backlit-playground view="pressure" cpu="${flags.at(-1)}"><pre>${source.replaceAll("<", "&lt;")}</pre></backlit-playground>`;
  site.files.set("docs.html", `<!doctype html><script type="module" src="embed.js"></script>${element}`);
  await page.setViewportSize({ width: 390, height: 844 });
  await page.goto(`${site.url}docs.html`);
  await expect(playground.output).toContainText("limited by VGPRs");
  await expect(playground.output).toContainText(`Peak: ${pressure("VGPRs").peak}`);
  expect(await playground.output.locator(".pressure").evaluate((view) => view.scrollWidth - view.clientWidth)).toBe(0);
});
