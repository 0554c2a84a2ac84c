import { defineConfig } from "@playwright/test";
import { chromiumOptions } from "./tests/browser/support/browsers";

export default defineConfig({
  testDir: "tests/browser",
  fullyParallel: true,
  workers: 2,
  timeout: 180_000,
  expect: { timeout: 30_000 },
  reporter: "list",
  use: {
    launchOptions: chromiumOptions,
    actionTimeout: 30_000,
    viewport: { width: 1440, height: 900 },
    permissions: ["clipboard-read", "clipboard-write"],
    // Only the tests of working offline want it.
    serviceWorkers: "block",
  },
});
