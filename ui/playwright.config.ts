import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { defineConfig } from "@playwright/test";

const onPath = (name: string) =>
  (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find(existsSync);

export default defineConfig({
  testDir: "tests",
  outputDir: ".work/results",
  globalSetup: "./tests/rig/build.ts",
  fullyParallel: true,
  forbidOnly: Boolean(process.env.CI),
  workers: process.env.CI ? 2 : 1,
  reporter: "list",
  // These are generous, since nothing here measures time.
  timeout: 180_000,
  expect: { timeout: 30_000 },
  use: {
    viewport: { width: 1280, height: 800 },
    timezoneId: "Europe/Berlin",
    locale: "en-GB",
    actionTimeout: 30_000,
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath: process.env.CHROMIUM ?? onPath("chromium") ?? onPath("chromium-browser") ?? onPath("google-chrome"),
      args: ["--disable-gpu", "--disable-quic"],
    },
  },
  projects: [
    { name: "chromium", testMatch: "*.spec.ts" },
    { name: "screenshots", testMatch: "*.shots.ts", timeout: 900_000 },
    { name: "bench", testMatch: "*.bench.ts" },
  ],
});
