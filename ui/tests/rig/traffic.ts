import { spawn } from "node:child_process";
import { test as base, readText } from ".";
import { binary } from "./build";

/** A server with the shipped traffic rules, and the simulator feeding it two simulated minutes a second. */
export const test = base.extend<{ simulator: undefined }>({
  simulator: [
    async ({ portent }, use) => {
      await portent.deploy("traffic", readText("rules/traffic.json"));
      const token = portent.adminToken ? ["--token", portent.adminToken] : [];
      const simulator = spawn(binary, ["simulate", "traffic", "--server", portent.url, "--speed", "120", ...token], { stdio: "ignore" });
      await use(undefined);
      simulator.kill("SIGKILL");
    },
    { auto: true },
  ],
});
