// The playground, as a user finds its parts.

import { test as base, expect, type Page } from "@playwright/test";
import axe from "axe-core";
import { serve, type Server } from "./server";

export class Playground {
  readonly input;
  readonly output;
  readonly diagnostics;
  readonly inspector;

  constructor(
    readonly page: Page,
    readonly url: string,
  ) {
    this.input = page.getByRole("textbox", { name: "Input" });
    this.output = page.getByRole("region", { name: "Output" });
    this.diagnostics = page.getByRole("region", { name: "Diagnostics" });
    this.inspector = page.getByRole("region", { name: "Instruction" });
  }

  /** Most tests start from LLVM IR. An empty fragment opens the page as a visitor does. */
  async open(fragment = "#example=start/dot-product") {
    await this.page.goto(this.url + fragment);
    await this.settled();
  }

  async settled() {
    await expect(this.output).toHaveAttribute("aria-busy", "false");
  }

  /** Pastes over everything, without waiting for the result. */
  async replace(text: string) {
    await this.input.press("ControlOrMeta+a");
    await this.input.evaluate((editor, pasted) => {
      const event = new Event("paste", { bubbles: true, cancelable: true });
      editor.dispatchEvent(Object.assign(event, { clipboardData: { getData: () => pasted } }));
    }, text);
  }

  async paste(text: string) {
    await this.replace(text);
    await this.settled();
  }

  /** Types at the end of the text. */
  async append(text: string) {
    await this.input.press("ControlOrMeta+End");
    await this.page.keyboard.insertText(text);
    await expect.poll(() => this.text()).toContain(text);
  }

  async openFile(name: string, text: string) {
    await this.page.getByLabel("Open file").setInputFiles({ name, buffer: Buffer.from(text), mimeType: "text/plain" });
    if (!name.endsWith(".json")) await expect.poll(() => this.text()).toBe(text.replaceAll("\r", "\n"));
    await this.settled();
  }

  /** The lines of the editor that are near the viewport, which for a short text are all. */
  text() {
    return this.input.evaluate((editor) => [...editor.querySelectorAll(".cm-line")].map((line) => line.textContent).join("\n"));
  }

  /** The texts of all drafts, in alphabetical order. */
  savedTexts(): Promise<string[]> {
    return this.page.evaluate(() => {
      const drafts = Object.keys(localStorage).filter((key) => key.startsWith("backlit.draft."));
      return drafts.map((key) => JSON.parse(localStorage[key]).source).toSorted();
    });
  }

  async reload() {
    await this.page.reload();
    await this.settled();
  }

  async secondTab(fragment = "") {
    const other = new Playground(await this.page.context().newPage(), this.url);
    await other.open(fragment);
    return other;
  }

  async view(name: string) {
    const tab = this.page.getByRole("tab", { name });
    await tab.click();
    // Until the click is rendered, the old view looks settled.
    await expect(tab).toHaveAttribute("aria-selected", "true");
    await this.settled();
  }

  async choose(menu: string, value: string) {
    await this.menu(menu).selectOption(value);
    await this.settled();
  }

  menu(name: string) {
    return this.page.getByRole("combobox", { name, exact: true });
  }

  button(name: string | RegExp) {
    return this.page.getByRole("button", { name });
  }

  clipboard() {
    return this.page.evaluate(() => navigator.clipboard.readText());
  }
}

export const test = base.extend<{ site: Server; playground: Playground }>({
  // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  async site({}, use) {
    const site = await serve("dist");
    await use(site);
    site.close();
  },
  async playground({ page, site }, use) {
    const errors: Error[] = [];
    page.on("pageerror", (error) => errors.push(error));
    await use(new Playground(page, site.url));
    expect(errors).toEqual([]);
  },
});

export { expect };

export async function seriousViolations(page: Page): Promise<string[]> {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  return serious.flatMap(({ id, nodes }) => nodes.slice(0, 3).map((node) => `${id}: ${node.html} ${node.failureSummary}`));
}
