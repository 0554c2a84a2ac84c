import { readdirSync, readFileSync } from "node:fs";
import type { Page } from "@playwright/test";
import MarkdownIt from "markdown-it";
import { command, DOUBLE_WRITE, scale } from "./support/programs";
import { expect, Playground, seriousViolations, test } from "./support/playground";
import { serve, type Server } from "./support/server";

const widget = (source: string, attributes = "") => `<backlit-playground ${attributes}><pre>${source}</pre></backlit-playground>`;
const hostPage = (body: string, script = "embed.js") =>
  `<!doctype html><html lang="en"><title>Docs</title><link rel="icon" href="icon.svg"><script type="module" src="${script}"></script><main>${body}</main>`;

async function show(page: Page, site: Server, body: string) {
  site.files.set("docs.html", hostPage(body));
  await page.goto(`${site.url}docs.html`);
}

test("two lines make an editable widget, with Reset, an event and a way to the playground", async ({ playground, page, site, context }) => {
  await page.addInitScript(() => addEventListener("backlit:result", (event) => (window.report = event.detail)));
  await show(page, site, widget(DOUBLE_WRITE, 'target="hexagon"'));
  await expect(playground.diagnostics).toContainText("double-write");
  await expect.poll(() => page.evaluate(() => window.report?.diagnostics[0].code)).toBe("double-write");
  expect(await page.evaluate(() => document.activeElement?.tagName)).toBe("BODY");
  expect(await seriousViolations(page)).toEqual([]);

  await playground.paste(scale(12));
  await expect.poll(() => page.evaluate(() => window.report.output)).toBe(command(["compile", "-"], scale(12)).stdout);
  await expect(page.locator("backlit-playground")).toHaveJSProperty("source", scale(12));
  const [opened] = await Promise.all([context.waitForEvent("page"), page.getByRole("link", { name: "Open in playground" }).click()]);
  await expect(new Playground(opened, "").output).toContainText("scale:");

  await playground.button("Reset").click();
  await expect(playground.input).toHaveText(DOUBLE_WRITE);
  await page.locator("backlit-playground").evaluate((element, source) => (element.source = source), scale(1, "given"));
  await expect(playground.output).toContainText("given:");
});

test("attributes choose what is shown, and may change", async ({ playground, page, site }) => {
  site.files.set("code/f.ll", scale(5, "fetched"));
  await show(page, site, '<backlit-playground src="code/f.ll" view="packets" cpu="hexagonv66" readonly></backlit-playground>');
  const set = (name: string, value: string) => page.locator("backlit-playground").evaluate((element, [key, text]) => element.setAttribute(key, text), [name, value]);
  await expect(playground.output.getByRole("group", { name: /Slot/ }).getByText("mpyi")).toBeVisible();
  await expect(page.getByText("hexagonv66")).toBeVisible();
  await playground.input.press("x");
  await expect(page.locator("backlit-playground")).toHaveJSProperty("source", scale(5, "fetched"));
  await set("view", "diff:hexagon-isel");
  await expect(playground.output.locator("ins")).toContainText(["M2_mpyi"]);

  const mistakes = [["view", "3d", "choose one of output"], ["target", "x86", "unknown target x86"], ["cpu", "z80", "z80"], ["passes", "-nope", "nope"], ["src", "lost.ll", "could not load lost.ll"]];
  for (const [name, value, message] of mistakes) {
    await show(page, site, widget(scale(1), `${name}="${value}"`));
    await expect(page.locator("backlit-playground").getByRole("alert")).toContainText(message);
    await expect(page.getByText("%product = mul").locator("visible=true").first()).toBeVisible();
  }
});

test("it is as tall as its content, keeps styles and keys apart, and follows the theme", async ({ playground, page, site }) => {
  const hostile = "<style>main { letter-spacing: 9px; --backlit-accent: rgb(1, 2, 3) } button, .bar { display: none !important } .dark { color: white }</style>";
  await show(page, site, `${hostile}<p class="operation">host</p>${widget("{ r0 = #1 }")}`);
  await playground.settled();
  await expect(playground.button("Reset")).toBeVisible();
  await expect(playground.input).toHaveCSS("letter-spacing", "normal");
  await expect(page.getByText("host", { exact: true })).toHaveCSS("color", "rgb(0, 0, 0)");
  await expect(page.getByRole("link")).toHaveCSS("color", "rgb(1, 2, 3)");

  const height = async () => (await page.locator("backlit-playground").boundingBox())?.height ?? 0;
  const before = await height();
  expect(before).toBeLessThan(200);
  await page.evaluate(() => document.addEventListener("keydown", () => (document.title = "shortcut")));
  await playground.input.pressSequentially("// s\n\n");
  expect(await height()).toBe(before + 40);
  await expect(page).toHaveTitle("Docs");

  const frame = page.locator(".widget");
  await expect(frame).toHaveCSS("background-color", "rgb(255, 255, 255)");
  await page.evaluate(() => document.body.classList.add("dark"));
  await expect(frame).toHaveCSS("background-color", "rgb(21, 24, 30)");
  await page.locator("backlit-playground").evaluate((element) => element.setAttribute("theme", "light"));
  await expect(frame).toHaveCSS("background-color", "rgb(255, 255, 255)");
  await expect(playground.input).toContainText("// s");
});

test("nothing more is loaded until a widget nears the viewport", async ({ playground, page, site }) => {
  await show(page, site, `<div style="height: 5000px"></div>${widget(scale(1))}`);
  await page.waitForLoadState("networkidle");
  expect(site.requests.filter((file) => file !== "icon.svg")).toEqual(["docs.html", "embed.js"]);
  await page.locator("backlit-playground").scrollIntoViewIfNeeded();
  await expect(playground.output).toContainText("scale:");
});

test("the text stays readable if loading fails", async ({ page, site }) => {
  for (const file of readdirSync("dist").filter((name) => name.startsWith("interface-"))) site.files.set(file, null);
  await show(page, site, widget(DOUBLE_WRITE));
  await expect(page.getByRole("alert")).toContainText("404");
  await expect(page.getByText(DOUBLE_WRITE)).toBeVisible();
});

test.describe("without JavaScript", () => {
  test.use({ javaScriptEnabled: false });
  test("the text stays readable", async ({ page, site }) => {
    await show(page, site, widget(DOUBLE_WRITE));
    await expect(page.getByText(DOUBLE_WRITE)).toBeVisible();
  });
});

test("20 widgets from another origin, under the documented policy, share one download and one worker", async ({ page, site }) => {
  const documented = /^Content-Security-Policy: (.*)$/m.exec(readFileSync("docs/widget.md", "utf8"))?.[1] ?? "";
  expect(documented).toContain("default-src 'none'");
  const docs = await serve("static");
  site.headers["access-control-allow-origin"] = "*";
  docs.headers["content-security-policy"] = documented.replaceAll("https://cdn.example", new URL(site.url).origin);
  const views = ["output", "packets", "diff:hexagon-isel", "graph"];
  const widgets = Array.from({ length: 20 }, (_, n) => widget(scale(100 + n), `view="${views[n % 4]}"`));
  docs.files.set("docs.html", hostPage(widgets.join(""), `${site.url}embed.js`).replace(/<link.*?>/, ""));
  const violations: string[] = [];
  page.on("console", (message) => message.text().includes("Content Security Policy") && violations.push(message.text()));

  await page.goto(`${docs.url}docs.html`);
  for (const [n, element] of (await page.locator("backlit-playground").all()).entries()) {
    await element.scrollIntoViewIfNeeded();
    await expect(element.getByRole("region", { name: "Output" })).toContainText(`${100 + n}`);
  }
  expect(page.workers()).toHaveLength(1);
  await page.getByRole("textbox").first().selectText();
  await page.keyboard.press("Backspace");
  await page.keyboard.type(DOUBLE_WRITE);
  await expect(page.getByText("double-write")).toBeVisible();
  await expect(page.locator(".cm-lintRange-error").first()).toBeVisible();
  expect(violations).toEqual([]);
  // Assembly has the checker's worker.
  expect(page.workers()).toHaveLength(2);
  expect(site.requests).toEqual([...new Set(site.requests)]);
  docs.close();
});

test("a moved widget keeps its text, and removed ones do not pile up", async ({ playground, page, site }) => {
  await show(page, site, widget(scale(1)));
  await playground.paste(scale(1, "edited"));
  await page.locator("backlit-playground").evaluate(async (element) => {
    document.body.append(element);
    element.remove();
    await new Promise((resolve) => setTimeout(resolve));
    document.body.append(element);
  });
  await expect(playground.output).toContainText("edited:");

  await page.evaluate(async (markup) => {
    window.removed = [];
    const main = document.querySelector("main");
    for (let round = 0; round < 10; round++) {
      main.innerHTML = markup;
      await new Promise((resolve) => main.addEventListener("backlit:result", resolve, { once: true }));
      window.removed.push(new WeakRef(main.firstChild), new WeakRef(main.firstChild.shadowRoot.querySelector(".cm-editor")));
    }
    main.replaceChildren();
  }, widget(scale(2)));
  const survivors = async () => {
    await page.requestGC();
    return page.evaluate(() => window.removed.flatMap((reference) => reference.deref()?.tagName ?? []));
  };
  // One element may linger; what must not happen is that they pile up.
  await expect.poll(async () => (await survivors()).length).toBeLessThanOrEqual(1);
  expect(page.workers()).toHaveLength(1);
});

test("the playground's snippets show what it shows", async ({ playground, page, site }) => {
  await playground.open();
  await playground.paste(`; <&>\n${scale(21)}`);
  await playground.choose("CPU", "hexagonv62");
  await playground.view("Passes");
  await page.getByRole("button", { name: /^hexagon-isel/ }).click();
  await expect(playground.output).toContainText("M2_mpyi");
  const shown = (await playground.output.textContent()) ?? "";
  await playground.button("Embed").click();
  await show(page, site, (await page.getByRole("dialog").locator("pre").allTextContents()).join(""));
  for (const scope of [page.locator("backlit-playground"), page.frameLocator("iframe")]) {
    await expect(scope.getByRole("region", { name: "Output" })).toHaveText(shown);
    await expect(scope.getByRole("textbox")).toContainText("; <&>");
    await expect(scope.getByText("hexagonv62")).toBeVisible();
  }
});

test("an attribute that names nothing is reported, and the widget still works", async ({ playground, page, site }) => {
  const mistakes = [
    ['function="absent"', "no function absent"],
    ['view="diff:absent"', "no pass absent"],
    ['target="arm" view="packets"', "no Packets view"],
    ['optlevel="0" class="wide" data-n="1" id="one"', "unknown attribute optlevel;"],
  ];
  for (const [attributes, message] of mistakes) {
    await show(page, site, widget(scale(31), attributes));
    await expect(page.locator("backlit-playground").getByText(message)).toBeVisible();
    await expect(playground.output).toContainText("31");
  }
});

test("the element's snippet survives Markdown, and names the header that another origin needs", async ({ playground, page, site }) => {
  const source = `; *a* _b_ \`c\`\n\n    ; indented\n \n${scale(21)}# not a heading`;
  await playground.open();
  await playground.paste(source);
  await playground.button("Embed").click();
  const snippet = (await page.getByRole("dialog").locator("pre").first().textContent()) ?? "";
  const dialog = await page.getByRole("dialog").textContent();
  await show(page, site, new MarkdownIt({ html: true }).render(`Text.\n\n${snippet}\n\nMore text.`));
  await playground.settled();
  expect(await playground.text()).toBe(source);
  expect(dialog).toContain("Access-Control-Allow-Origin");
});

test("an iframe of the default size shows the output of a long input", async ({ playground, page, site }) => {
  await playground.open();
  await playground.button("Embed").click();
  await show(page, site, (await page.getByRole("dialog").locator("pre").last().textContent()) ?? "");
  const output = page.frameLocator("iframe").getByRole("region", { name: "Output" });
  await expect(output).toContainText("dot:");
  await expect(output).toBeInViewport({ ratio: 0.99 });
  expect((await output.boundingBox())?.height).toBeGreaterThan(200);
});
