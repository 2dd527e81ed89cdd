import {
  BellRing,
  Ban,
  Gauge,
  PencilRuler,
  Send,
  ShieldCheck,
  Table2,
  TrafficCone,
  Waypoints,
  Workflow,
  type LucideIcon,
} from "lucide-react";
import { lazy, type ComponentType } from "react";

/** What lies at /networks/NAME/PATH and below. */
export interface Screen {
  path: string;
  label: string;
  group: string;
  icon: LucideIcon;
  /** Gets the path's further segments. */
  View: ComponentType<{ rest: string[] }>;
}

export const Studio = lazy(() => import("../studio"));
export const Cluster = lazy(() => import("../cluster"));

export const screens: Screen[] = [
  { path: "", label: "Overview", group: "Watch", icon: Workflow, View: lazy(() => import("../overview")) },
  { path: "alerts", label: "Alerts", group: "Watch", icon: BellRing, View: lazy(() => import("../alerts")) },
  { path: "desk", label: "Fraud desk", group: "Watch", icon: ShieldCheck, View: lazy(() => import("../desk")) },
  { path: "traffic", label: "Traffic", group: "Watch", icon: TrafficCone, View: lazy(() => import("../traffic")) },
  { path: "market", label: "Market", group: "Watch", icon: Waypoints, View: lazy(() => import("../market")) },
  { path: "service", label: "Service", group: "Watch", icon: Gauge, View: lazy(() => import("../service")) },
  { path: "studio", label: "Rule studio", group: "Build", icon: PencilRuler, View: Studio },
  { path: "tables", label: "Tables", group: "Build", icon: Table2, View: lazy(() => import("../tables")) },
  { path: "send", label: "Send an event", group: "Input", icon: Send, View: lazy(() => import("../send")) },
  { path: "refusals", label: "Refused events", group: "Input", icon: Ban, View: lazy(() => import("../refusals")) },
];
