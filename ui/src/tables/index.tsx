import { Table2 } from "lucide-react";
import { useApi } from "../api/client";
import { useNetwork } from "../api/networks";
import { Badge, Card, Empty, LinkButton, Loaded, Page, Tabs } from "../design";
import { networkPath } from "../lib/location";
import { formatShort } from "../lib/numbers";
import { Rows } from "./Rows";
import type { Table } from "./table";

export default function Tables({ rest: [chosen] }: { rest: string[] }) {
  const network = useNetwork().name;
  const query = useApi<{ tables: Table[] }>(networkPath(network, "tables"), { refetchInterval: 3000 });
  return (
    <Page title="Tables" about="What the rules look up. A change takes effect with the next event, and goes into the audit trail." fill>
      <Loaded query={query}>
        {({ tables }) => {
          if (tables.length === 0) {
            return (
              <Card flush className="grow">
                <Empty
                  icon={Table2}
                  title="This network has no tables"
                  actions={<LinkButton href={networkPath(network, "studio")}>Open the rule studio</LinkButton>}
                >
                  A table holds what no event says, such as which merchants are blocked. Declare one under <code>tables</code> in the rules.
                </Empty>
              </Card>
            );
          }
          const table = chosen === undefined ? tables[0] : tables.find(({ name }) => name === chosen);
          const tabs = tables.map((other) => ({
            href: networkPath(network, "tables", other.name),
            label: (
              <>
                {other.name} <Badge>{formatShort(other.size)}</Badge>
              </>
            ),
            current: other === table,
          }));
          return (
            <>
              <Tabs label="Tables" tabs={tabs} />
              {table ? <Rows key={table.name} table={table} /> : <Empty icon={Table2} title={`There is no table “${chosen}”`} />}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
