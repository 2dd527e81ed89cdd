import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { binary, repository } from "./build";

/** Reads a file by its path in the repository. */
export const readText = (path: string) => readFileSync(join(repository, path), "utf8");

/** The real server, on a free port of loopback, with a data folder of its own. */
export class Portent {
  url = "";
  log = "";
  private readonly data = mkdtempSync(join(tmpdir(), "portent-ui-"));
  private process?: ChildProcess;

  /** With an admin's token, the server asks everyone for one. */
  constructor(
    public adminToken?: string,
    private readonly command = ["serve"],
  ) {}

  /** After a stop, it comes back on the same port with the same data. */
  async start() {
    const listen = this.url ? new URL(this.url).host : "127.0.0.1:0";
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("PORTENT_"));
    const env = { ...Object.fromEntries(inherited), TMPDIR: this.data, ...(this.adminToken && { PORTENT_TOKEN: this.adminToken }) };
    // The demo makes its own folder, and prints its address when it has some history.
    const isDemo = this.command[0] === "demo";
    const child = (this.process = spawn(binary, [...this.command, "--listen", listen, ...(isDemo ? [] : ["--data", this.data])], {
      cwd: repository,
      env,
    }));
    this.log = "";
    await new Promise<void>((resolve, reject) => {
      const hear = (text: Buffer) => {
        this.log += text.toString();
        if ((isDemo ? /http:\S+\s/ : /msg=ready/).test(this.log)) resolve();
      };
      child.stdout.on("data", hear);
      child.stderr.on("data", hear);
      child.on("error", reject).on("exit", () => reject(new Error(`portent has ended:\n${this.log}`)));
    });
    this.url = /http:\/\/[\d.:]+/.exec(this.log)![0];
  }

  async stop(signal: "SIGTERM" | "SIGKILL" = "SIGTERM") {
    const child = this.process;
    if (!child || child.exitCode !== null || child.signalCode !== null) return;
    child.kill(signal);
    await once(child, "exit");
  }

  async restart() {
    await this.stop();
    await this.start();
  }

  async remove() {
    await this.stop("SIGKILL");
    rmSync(this.data, { recursive: true, force: true });
  }

  /** Calls "METHOD /path" under /api/v1 as the admin, and throws unless it succeeds. A body that is not a string goes as JSON. */
  async call<T = unknown>(route: string, body?: unknown, headers: Record<string, string> = {}): Promise<T> {
    const [method, path] = route.split(" ");
    const response = await fetch(`${this.url}/api/v1${path}`, {
      method,
      body: typeof body === "string" || body === undefined ? body : JSON.stringify(body),
      headers: { Connection: "close", ...(this.adminToken && { Authorization: `Bearer ${this.adminToken}` }), ...headers },
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${route}: ${text}`);
    return (text ? JSON.parse(text) : undefined) as T;
  }

  deploy = (network: string, rules: string | object) => this.call(`PUT /networks/${encodeURIComponent(network)}`, rules);

  /** An event that is a string is sent as it is, which is the way to write a 64-bit number. */
  send = (network: string, events: (string | object)[]) =>
    this.call(
      `POST /networks/${encodeURIComponent(network)}/events`,
      events.map((e) => (typeof e === "string" ? e : JSON.stringify(e))).join("\n"),
      {
        "Content-Type": "application/x-ndjson",
      },
    );

  /** Makes a token. */
  async token(name: string, role: string) {
    return (await this.call<{ token: string }>("POST /tokens", { name, role })).token;
  }
}
