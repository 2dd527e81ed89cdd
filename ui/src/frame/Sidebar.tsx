import { Boxes, Eye, LogOut, Monitor, Moon, Server, Sun } from "lucide-react";
import { Link } from "wouter";
import { useServer } from "../api/networks";
import { signOut, useUser } from "../api/session";
import type { Summary } from "../api/types";
import { Badge, Button, Segmented, Select } from "../design";
import { useHasDesk } from "../desk/offered";
import { navigate, networkPath } from "../lib/location";
import { useStore } from "../lib/store";
import { useHasMarket } from "../market/offered";
import { useHasRoad } from "../traffic/offered";
import logo from "./logo.svg";
import { theme, zoneChoice } from "./preferences";
import { screens, type Screen } from "./screens";

export const screenPath = (network: string, screen?: Screen) => (screen?.path ? networkPath(network, screen.path) : networkPath(network));

const themes = [
  { value: "system", label: "The system’s theme", icon: Monitor },
  { value: "light", label: "Light theme", icon: Sun },
  { value: "dark", label: "Dark theme", icon: Moon },
] as const;

const zones = [
  { value: "utc", label: "UTC" },
  { value: "local", label: "Local" },
] as const;

export function Sidebar({
  networks,
  network,
  screen,
  section,
}: {
  networks: Summary[];
  network?: Summary;
  screen?: Screen;
  section?: string;
}) {
  const { version, cluster } = useServer().data ?? {};
  const has: Record<string, boolean> = {
    desk: useHasDesk(network?.name),
    market: useHasMarket(network?.name),
    traffic: useHasRoad(network),
  };
  const offered = screens.filter(({ path }) => has[path] ?? true);
  return (
    <aside className="sidebar" aria-label="Sidebar">
      <Link href="/" className="brand" title={version && `Portent ${version}`}>
        <img src={logo} alt="" />
        Portent
      </Link>
      <nav aria-label="Screens">
        <Link href="/networks" aria-current={section === "networks" ? "page" : undefined}>
          <Boxes aria-hidden />
          Networks
          <span className="push faint small number">{networks.length}</span>
        </Link>
        {cluster && (
          <Link href="/cluster" aria-current={section === "cluster" ? "page" : undefined}>
            <Server aria-hidden />
            Cluster
          </Link>
        )}
        {network && (
          <>
            <Select aria-label="Network" value={network.name} onChange={(event) => navigate(screenPath(event.target.value, screen))}>
              {networks.map(({ name }) => (
                <option key={name} value={name}>
                  {name}
                </option>
              ))}
            </Select>
            {[...Map.groupBy(offered, ({ group }) => group)].map(([group, members]) => (
              <div key={group} role="group" aria-label={group}>
                <div className="nav-group" aria-hidden>
                  {group}
                </div>
                {members.map((member) => (
                  <Link key={member.path} href={screenPath(network.name, member)} aria-current={member === screen ? "page" : undefined}>
                    <member.icon aria-hidden />
                    {member.label}
                  </Link>
                ))}
              </div>
            ))}
          </>
        )}
      </nav>
      <div className="sidebar-settings">
        <Segmented label="Theme" value={useStore(theme)} options={themes} onChange={theme.set} />
        <Segmented label="Time zone" value={useStore(zoneChoice)} options={zones} onChange={zoneChoice.set} />
      </div>
      <User />
    </aside>
  );
}

function User() {
  const user = useUser();
  const needsToken = useServer().data?.needsToken;
  if (!user) return null;
  return (
    <div className="sidebar-user">
      <span className="avatar" aria-hidden>
        {[...user.name][0]}
      </span>
      <div className="grow">
        <div className="clip">
          <strong>{user.name}</strong>
        </div>
        <div className="row faint small">
          {needsToken === false ? `${user.role}, no sign-in` : user.role}
          {user.role === "viewer" && <Badge icon={Eye}>Read-only</Badge>}
        </div>
      </div>
      {needsToken && <Button variant="quiet" icon={LogOut} label="Sign out" onClick={() => signOut()} />}
    </div>
  );
}
