import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { build } from "vite";

const ui = resolve(import.meta.dirname, "../..");
export const repository = resolve(ui, "..");
export const binary = join(ui, ".work", process.platform === "win32" ? "portent.exe" : "portent");

const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)));

/** Builds the real binary around the source as it is now. Go's overlay puts the fresh files in the place of dist, which stays as it is. */
export default async function buildBinary() {
  if (process.env.NO_BUILD && existsSync(binary)) return;
  const [committed, fresh, overlay] = [join(ui, "dist"), join(ui, ".work/dist"), join(ui, ".work/overlay.json")];
  await build({ root: ui, logLevel: "warn", build: { outDir: fresh, emptyOutDir: true } });
  const Replace: Record<string, string> = {};
  for (const name of filesIn(committed)) Replace[join(committed, name)] = "";
  for (const name of filesIn(fresh)) Replace[join(committed, name)] = join(fresh, name);
  writeFileSync(overlay, JSON.stringify({ Replace }));
  execFileSync("go", ["build", "-buildvcs=false", "-overlay", overlay, "-o", binary, "./cmd/portent"], {
    cwd: repository,
    stdio: "inherit",
  });
}
