import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import type { Page, Route } from "@playwright/test";
import { openInFirefox } from "./support/browsers";
import { command, DOUBLE_WRITE, scale } from "./support/programs";
import { expect, Playground, seriousViolations, test } from "./support/playground";

const VIEWS = ["Code", "Passes", "Remarks", "Packets", "Loops", "Run", "Bits", "Graph"];

async function everyScreen(playground: Playground, look: (page: Page) => Promise<void>) {
  const { page } = playground;
  await playground.open();
  for (const view of VIEWS) {
    await playground.view(view);
    await look(page);
  }
  await playground.paste(`${DOUBLE_WRITE}\n{ r0 = mpyi(r1,r2); r3 = mpyi(r4,r5); r6 = mpyi(r7,r8) }`);
  await look(page);
  for (const sheet of ["Examples", "Embed"]) {
    await playground.button(sheet).click();
    await look(page);
    await page.keyboard.press("Escape");
  }
}

for (const colorScheme of ["light", "dark"] as const) {
  test(`axe finds nothing serious in the ${colorScheme} theme`, async ({ playground, page }) => {
    await page.emulateMedia({ colorScheme });
    await everyScreen(playground, async () => expect(await seriousViolations(page)).toEqual([]));
  });
}

test("nothing sticks out of a phone", async ({ playground, page }) => {
  await page.setViewportSize({ width: 390, height: 844 });
  await everyScreen(playground, async () => {
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
    expect((await playground.output.boundingBox())?.height).toBeGreaterThan(250);
  });
});

test("the chosen theme is kept", async ({ playground, page }) => {
  await playground.open();
  await playground.button("Theme: auto").click();
  await playground.button("Theme: light").click();
  await page.reload();
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(21, 24, 30)");
});

test("the keyboard reaches everything, and is never trapped", async ({ playground, page }) => {
  await playground.open();
  const reached = [];
  for (let step = 0; step < 17; step++) {
    await page.keyboard.press("Tab");
    reached.push(await page.evaluate(() => document.activeElement?.ariaLabel ?? (document.activeElement?.id || document.activeElement?.textContent)));
  }
  expect(reached.join()).toMatch(/target,cpu,level,Examples,Embed,Share,Theme.*,Input,Code,Copy,Download,Code,Instruction/);
  await page.getByRole("tab", { name: "Code" }).press("ArrowRight");
  await expect(page.getByRole("tab", { name: "Passes", selected: true })).toBeFocused();
  await playground.button("Examples").press("Enter");
  await page.keyboard.press("Escape");
  await expect(playground.button("Examples")).toBeFocused();
});

test("Firefox compiles and checks", async ({ site }, { outputDir }) => {
  const driver = `const until = async (region, text) => {
      const shown = () => frames[0].document.querySelector(\`[aria-label=\${region}]\`)?.textContent.includes(text);
      while (!shown()) await new Promise((resolve) => setTimeout(resolve, 100));
      await fetch("saw-" + text);
    };
    await until("Output", "Slot");
    frames[0].location.hash = "example=start/dot-product";
    await until("Output", "globl");
    frames[0].location.hash = "example=packets/double-write";
    await until("Diagnostics", "double-write");`;
  site.files.set("smoke.html", `<iframe src="index.html" width="1200" height="800"></iframe><script type="module">${driver}</script>`);
  const firefox = openInFirefox(`${site.url}smoke.html`, outputDir);
  try {
    const seen = () => site.requests.filter((file) => file.startsWith("saw-"));
    await expect.poll(seen, { timeout: 90_000 }).toEqual(["saw-Slot", "saw-globl", "saw-double-write"]);
  } finally {
    firefox.kill();
  }
});

test.describe("a first visit", () => {
  test.use({ serviceWorkers: "allow" });
  const gzipped = (file: string) => gzipSync(readFileSync(`dist/${file}`)).length;

  const visits = [
    { what: "the opening example", fragment: "", text: "Slot 0", module: "checker", megabytes: 0.8 },
    { what: "a link to LLVM IR", fragment: "#example=start/dot-product", text: "dot:", module: "hexagon", megabytes: 1.63 },
  ];
  for (const { what, fragment, text, module, megabytes } of visits) {
    test(`downloads at most ${megabytes} MB, gzipped, until ${what} shows its output`, async ({ playground, page, site }) => {
      // This request marks the moment, in the order of all that the server is asked.
      await page.addInitScript((awaited) => {
        const observer = new MutationObserver(() => {
          if (!document.querySelector("[aria-label=Output]")?.textContent?.includes(awaited)) return;
          observer.disconnect();
          void fetch("shown");
        });
        observer.observe(document, { subtree: true, childList: true });
      }, text);
      await playground.open(fragment);
      await expect.poll(() => site.requests).toContain("shown");
      const files = site.requests.slice(0, site.requests.indexOf("shown"));
      const total = files.reduce((sum, file) => sum + gzipped(file), 0);
      console.log(`gzipped: ${total} bytes until ${what} shows its output`);
      expect(files.filter((file) => file.startsWith("compiler-"))).toEqual([expect.stringContaining(module)]);
      expect(total).toBeLessThanOrEqual(megabytes * 1_000_000);
    });
  }

  test("to a page with widgets starts with a small script", () => {
    expect(gzipped("embed.js")).toBeLessThanOrEqual(5000);
  });
});

test("the opening example is legal, takes another target calmly, and leads on to the compiler", async ({ playground, page, site }) => {
  await playground.open("");
  await playground.choose("Target", "arm");
  await expect(page.getByText("the target does not apply")).toBeVisible();
  await expect(playground.diagnostics).toHaveText("No problems");
  expect(site.requests.filter((file) => file.startsWith("compiler-"))).toEqual([expect.stringContaining("checker")]);
  await page.getByRole("link", { name: "Next example" }).click();
  await expect(playground.output).toContainText("dot:");
});

test("a target's module is fetched when an input first needs it", async ({ playground, site }) => {
  const modules = () => site.requests.flatMap((file) => /^compiler-([a-z]+)-/.exec(file)?.[1] ?? []);
  await playground.open("#example=arm/flags");
  expect(modules()).toEqual(["arm"]);
  await playground.paste(`; RUN: llc -mcpu=gfx1100\n${scale(1)}`);
  await expect(playground.output).toContainText("v_xor_b32");
  expect(modules()).toEqual(["arm", "amdgpu"]);
});

test("the Hexagon module alone gives inline assembly the packets that the command gives it", async ({ playground, page, site }) => {
  const lines = ["{ loop0(1f,#8) }", ".rept 2", "{ r7 = ##70000; memw(r0) = r7.new }", ".endr", "1: { r1 = mpyi(r1,r1) }:endloop0", DOUBLE_WRITE, "{ r0 = frob(r1) }", "{ r2 = #1 }:wrong", "{ r3 = #1"];
  const source = `define void @f() {\n  call void asm sideeffect "${lines.join("\\0A")}", ""()\n  ret void\n}`;
  await playground.open();
  const report = await page.evaluate<{ packets: unknown; loops: unknown }>(`import("./backlit.js").then(({ compile }) => compile(${JSON.stringify(source)}))`);
  const { packets, loops } = JSON.parse(command(["compile", "-", "--emit", "json"], source).stdout);
  expect(packets.map(({ legal }: { legal: boolean }) => legal)).toEqual([true, true, true, true, false, false, false, false, true]);
  expect([report.packets, report.loops]).toEqual([packets, loops]);
  expect(site.requests.filter((file) => file.startsWith("compiler-"))).toEqual([expect.stringContaining("hexagon")]);
});

test("a link to an example waits for the examples that are fetched later", async ({ playground, page }) => {
  const asked = new Promise<Route>((resolve) => void page.route("**/examples-*.js", resolve));
  await playground.open("");
  const route = await asked;
  await page.evaluate(() => new Promise((resolve) => setTimeout(resolve, 50, (location.hash = "#example=packets/double-write"))));
  await route.continue();
  await expect(playground.diagnostics).toContainText("double-write");
  await expect(page.getByRole("alert")).toHaveCount(0);
});
