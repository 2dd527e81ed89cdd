import { Hammer } from "lucide-react";
import { Card, Empty, Page } from "../design";

export default function Screen({ rest }: { rest: string[] }) {
  return (
    <Page title="Overview" about={rest.join(" / ")} fill>
      <Card className="grow">
        <Empty icon={Hammer} title="This screen is not built yet" />
      </Card>
    </Page>
  );
}
