import { Segmented } from "../design";
import { useQueryParams } from "../lib/location";

const options = [
  { value: "24h", label: "24 hours" },
  { value: "7d", label: "7 days" },
  { value: "30d", label: "30 days" },
  { value: "365d", label: "A year" },
] as const;

/** The period in the URL, and the control that changes it. */
export function usePeriod(usual: (typeof options)[number]["value"]) {
  const [params, setParams] = useQueryParams();
  const period = options.find(({ value }) => value === params.get("period"))?.value ?? usual;
  return [
    period,
    <Segmented key="period" label="Period" value={period} options={options} onChange={(value) => setParams({ period: value })} />,
  ] as const;
}
