import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { expect, test } from "./rig";
import { order, orders } from "./rig/orders";
import { Portent } from "./rig/portent";
import { shoot } from "./rig/shoot";

const { PORTENT_TEST_KAFKA: kafka, PORTENT_TEST_POSTGRES: postgres = "", CI, SHOTS } = process.env;
const administer = (statement: string) => void execFileSync("psql", [postgres, "--quiet", "--command", statement]);

test.skip(!CI && !(kafka && postgres), 'this needs the test services: eval "$(.ci/services start)"');
test.use({
  async command({ browserName }, use) {
    const name = `${browserName}_${randomUUID().replaceAll("-", "")}`;
    administer(`CREATE DATABASE ${name}`);
    await use(`serve --kafka ${kafka} --postgres ${postgres.replace(/\/\w+(\?|$)/, `/${name}$1`)} --cluster ${name}`);
    administer(`DROP DATABASE ${name} WITH (FORCE)`);
  },
});

test("the page of a cluster follows a server that joins and leaves", async ({ page, portent, command, watch }) => {
  watch.allow(/status of 503/);
  await portent.deploy("orders", orders);
  await portent.send("orders", [order(0)]);
  await page.goto("/networks");
  await page.getByRole("link", { name: "Cluster" }).click();
  const heldBy = (server: Portent) => page.getByRole("img", { name: new RegExp(`^Partition \\d: ${server.url}$`) });
  await expect(heldBy(portent)).toHaveCount(8);

  const second = new Portent(undefined, command.split(" "));
  try {
    await second.start();
    await expect(heldBy(second)).toHaveCount(4);
    await expect(page.getByRole("region", { name: "Servers" }).getByRole("row", { name: second.url })).toContainText("4 partitions");
    if (SHOTS) await shoot(page, "cluster");
    await second.stop();
  } finally {
    await second.remove();
  }
  await expect(heldBy(portent)).toHaveCount(8);
});
