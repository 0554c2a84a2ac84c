// The system's browsers, started so that they reach for nothing but the tests' own servers.

import { existsSync } from "node:fs";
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

export const firefoxOptions = {
  // Drives a stock Firefox, through WebDriver BiDi.
  channel: "moz-firefox",
  executablePath: find("FIREFOX", ["firefox-esr", "firefox"]),
  args: [],
  firefoxUserPrefs: {
    "network.dns.disabled": true,
    "network.captive-portal-service.enabled": false,
    "network.connectivity-service.enabled": false,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
  },
};
