import { readdirSync, readFileSync } from "node:fs";
import { command, scale } from "./support/programs";
import { expect, Playground, test } from "./support/playground";

test("a link holds the input, the options and the view, and nothing is sent", async ({ playground, page, browser, site }) => {
  await playground.open();
  site.requests.length = 0;
  await playground.paste(`; ünïcödé\n${scale(1, "first")}${scale(2, "second")}`);
  await playground.choose("CPU", "hexagonv66");
  await playground.view("Passes");
  await playground.choose("Function", "second");
  await page.getByRole("switch", { name: "Run hexagon-cext-opt" }).uncheck();
  await playground.settled();
  await playground.button("Share").click();
  expect(await playground.clipboard()).toBe(page.url());
  // The browser fetches the icon again when the address changes, and the editor fetches its search.
  expect(site.requests.filter((file) => !/^(icon\.svg|editor-search-\w+\.js)$/.test(file))).toEqual([]);

  const reader = new Playground(await browser.newPage(), page.url());
  await reader.open("");
  await expect(reader.input).toContainText("ünïcödé");
  await expect(reader.page.getByRole("combobox", { name: "CPU" })).toHaveValue("hexagonv66");
  await expect(reader.page.getByRole("switch", { name: "Run hexagon-cext-opt" })).not.toBeChecked();
  expect(await reader.output.textContent()).toBe(await playground.output.textContent());
  await reader.page.close();
});

// These files stand for links that people have published, and drafts that they have. Never change or remove one.
for (const file of readdirSync("tests/browser/links")) {
  test(`the stored state ${file} opens`, async ({ playground, page }) => {
    const { fragment, storage, input, menus, view } = JSON.parse(readFileSync(`tests/browser/links/${file}`, "utf8"));
    await page.addInitScript((items) => Object.assign(localStorage, items), storage ?? {});
    await playground.open(fragment ?? "");
    await expect(playground.input).toContainText(input);
    for (const [name, value] of Object.entries<string>(menus)) await expect(page.getByRole("combobox", { name })).toHaveValue(value);
    await expect(page.getByRole("tab", { selected: true })).toHaveText(view);
    await expect(page.getByRole("alert")).toHaveCount(0);
  });
}

test("a damaged link says so, and the draft is shown", async ({ playground, page }) => {
  await playground.open();
  await playground.paste(scale(4, "mine"));
  await playground.button("Share").click();
  const fragment = new URL(page.url()).hash;
  const flipped = fragment.slice(0, 30) + (fragment[30] === "A" ? "B" : "A") + fragment.slice(31);
  for (const damaged of [fragment.slice(0, -4), flipped, "#v1.", "#v2.abc", "#<b>", "#example=none"]) {
    await page.goto("about:blank");
    await playground.open(damaged);
    await expect(page.getByRole("alert")).toContainText("damaged");
    await expect(playground.input).toContainText("@mine");
  }
});

test("the draft survives a reload, with its options", async ({ playground, page }) => {
  await playground.open();
  await playground.paste(scale(4, "mine"));
  await playground.choose("Level", "-O0");
  await page.reload();
  await playground.settled();
  expect(await playground.output.textContent()).toBe(command(["compile", "-", "-O0"], scale(4, "mine")).stdout);
});

test("opening and editing a link or an example never destroys the draft", async ({ playground, page }) => {
  await playground.open();
  await playground.paste(scale(1, "shared"));
  await playground.button("Share").click();
  const link = new URL(page.url()).hash;
  await playground.paste(scale(2, "mine"));
  expect(new URL(page.url()).hash).toBe("");

  await playground.open(link);
  await expect(playground.input).toContainText("@shared");
  await playground.button("Back to my draft").click();
  await expect(playground.input).toContainText("@mine");

  await playground.button("Examples").click();
  await playground.button("A dot product").click();
  await playground.input.pressSequentially("; edited\n");
  await page.reload();
  await expect(playground.input).toContainText("; edited");
  await playground.button("Examples").click();
  await playground.button(/^define i32 @mine/).click();
  await expect(playground.input).toContainText("@mine");
});

test("a full storage is reported", async ({ playground, page }) => {
  await page.addInitScript(() => {
    Storage.prototype.setItem = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
  });
  await playground.open();
  await playground.paste(scale(1));
  await expect(page.getByRole("alert")).toContainText("no room");
});

test.describe("with the service worker", () => {
  test.use({ serviceWorkers: "allow" });
  test.beforeEach(async ({ playground, page }) => {
    await playground.open();
    await page.waitForFunction(() => navigator.serviceWorker.controller);
  });

  test("the page works offline after one visit", async ({ playground, page, site }) => {
    site.close();
    await page.reload();
    await playground.paste(scale(8, "offline"));
    await expect(playground.output).toContainText("offline:");
    await playground.output.getByText("mpyi").hover();
    await expect(playground.inspector).toContainText("M2_mpyi");
    await playground.choose("Target", "amdgpu");
    await expect(playground.output).toContainText("v_xor_b32");
    await playground.paste("{ r0 = #1; r0 = #2 }");
    await expect(playground.diagnostics).toContainText("double-write");
  });

  test("a new release is picked up, but not under someone's fingers", async ({ playground, page, site }) => {
    const release = (name: string) => {
      site.files.set("index.html", readFileSync("dist/index.html", "utf8").replace("<title>Backlit", `<title>${name}`).replace(/(?<="release" content=")\w+/, name));
      site.files.set("service-worker.js", readFileSync("dist/service-worker.js", "utf8").replace(/hash:"\w+"/, `hash:"${name}"`));
    };
    release("second");
    await page.reload();
    await expect(page).toHaveTitle("second");

    await playground.paste(scale(8, "mine"));
    release("third");
    await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
    await playground.button("Reload").click();
    await expect(page).toHaveTitle("third");
    await expect(playground.input).toContainText("@mine");
    await page.reload();
    await expect.poll(() => page.evaluate(() => caches.keys())).toHaveLength(1);
  });

  test("a tab of the release before can still start its compilers", async ({ playground, page, site }) => {
    await playground.paste(scale(8, "mine"));
    const compilers = readdirSync("dist").filter((file) => /^(worker|compiler)-/.test(file));
    let script = readFileSync("dist/service-worker.js", "utf8").replace(/hash:"\w+"/, 'hash:"next"');
    for (const file of compilers) {
      site.files.set(file, null);
      script = script.replace(`"${file}"`, `"next-${file}"`);
      site.files.set(`next-${file}`, "// of the next release");
    }
    site.files.set("service-worker.js", script);
    await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
    await expect(playground.button("Reload")).toBeVisible();
    page.removeAllListeners("pageerror");
    await page.workers()[0].evaluate(() => void setTimeout(() => reportError(new Error("out of luck"))));
    await expect.poll(() => page.workers().length).toBe(0);
    await playground.paste(scale(9, "restarted"));
    await expect(playground.output).toContainText("restarted:");
    await playground.choose("Target", "arm");
    await expect(playground.output).toContainText("eor");
  });
});
