import { NotFound } from "../design";
import { AlertPage } from "./AlertPage";
import { FeedPage } from "./FeedPage";
import "./alerts.css";

export default function Alerts({ rest: [cursor, tab] }: { rest: string[] }) {
  if (cursor === undefined) return <FeedPage />;
  return /^[1-9]\d{0,14}$/.test(cursor) ? <AlertPage key={cursor} cursor={Number(cursor)} tab={tab} /> : <NotFound />;
}
