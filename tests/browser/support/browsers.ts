// The system's browsers, started so that they reach for nothing but the tests' own servers.

import { type ChildProcess, spawn } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";

function find(setting: string, names: string[]): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found = names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  return process.env[setting] ?? found ?? `${names[0]} (install it, or set ${setting})`;
}

export const chromiumOptions = {
  executablePath: find("CHROMIUM", ["chromium", "chromium-browser", "google-chrome"]),
  args: [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  ],
};

const FIREFOX_PREFERENCES = {
  "network.dns.disabled": true,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "network.trr.mode": 5,
  "browser.aboutwelcome.enabled": false,
  "datareporting.policy.dataSubmissionEnabled": false,
  "termsofuse.bypassNotification": true,
};

/** Playwright cannot drive Debian's Firefox, so the page at `url` must drive itself. */
export function openInFirefox(url: string, profile: string): ChildProcess {
  mkdirSync(profile, { recursive: true });
  const lines = Object.entries(FIREFOX_PREFERENCES).map(([name, value]) => `user_pref("${name}", ${value});\n`);
  writeFileSync(join(profile, "user.js"), lines.join(""));
  return spawn(find("FIREFOX", ["firefox-esr", "firefox"]), ["--headless", "--no-remote", "--profile", profile, url], { stdio: "ignore" });
}
