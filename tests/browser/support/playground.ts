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

  async open(fragment = "") {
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

  async view(name: string) {
    await this.page.getByRole("tab", { name }).click();
    await this.settled();
  }

  async choose(menu: string, value: string) {
    await this.page.getByRole("combobox", { name: menu }).selectOption(value);
    await this.settled();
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
