import { FlaskConical } from "lucide-react";
import { Suspense, useEffect, useRef, type ReactNode } from "react";
import { Redirect } from "wouter";
import { CatalogContext, SummaryContext, useCatalog, useNetworks, useServer } from "../api/networks";
import { resume, session } from "../api/session";
import type { Summary } from "../api/types";
import { ErrorBoundary, Failure, Loaded, Loading, NotFound, Toasts } from "../design";
import { networkPath, pathOf, useSegments } from "../lib/location";
import { recall, remember, useStore } from "../lib/store";
import { Networks } from "./Networks";
import { Cluster, screens, Studio } from "./screens";
import { Sidebar } from "./Sidebar";
import { SignIn } from "./SignIn";
import { StaleBanner, TopBar } from "./TopBar";
import "./frame.css";

export function App() {
  const current = useStore(session);
  switch (current.state) {
    case "opening":
      return <Loading />;
    case "unreachable":
      return (
        <main className="sign-in">
          <Failure title="Portent cannot be reached" error={current.error} retry={resume} />
        </main>
      );
    case "out":
      return <SignIn reason={current.reason} />;
    case "in":
      return <Frame />;
  }
}

function Frame() {
  const segments = useSegments();
  const networks = useNetworks();
  const simulation = useServer().data?.simulation;
  const main = useRef<HTMLElement>(null);

  const opened = segments[0] === "networks" ? networks.data?.find(({ name }) => name === segments[1]) : undefined;
  const usual = opened ?? networks.data?.find(({ name }) => name === recall("network")) ?? networks.data?.[0];
  const screen = opened && screens.find(({ path }) => path === (segments[2] ?? ""));
  const openedName = opened?.name;
  useEffect(() => {
    if (openedName) remember("network", openedName);
  }, [openedName]);

  function route(all: Summary[]): ReactNode {
    const [first, ...rest] = segments;
    if (opened && screen)
      return (
        <NetworkScope key={opened.name} network={opened}>
          <screen.View rest={segments.slice(3)} />
        </NetworkScope>
      );
    if (first === undefined) return <Redirect replace href={usual && all.length === 1 ? networkPath(usual.name) : "/networks"} />;
    if (first === "networks" && rest.length === 0) return <Networks networks={all} />;
    if (first === "cluster" && rest.length === 0) return <Cluster />;
    if (first === "studio") return <Studio rest={rest} />;
    if (first === "desk") return <Redirect replace href={usual ? networkPath(usual.name, "desk", ...rest) : "/networks"} />;
    if (first === "networks" && !opened) return <NotFound title={`There is no network “${rest[0]}”`}>It may have been deleted.</NotFound>;
    return <NotFound />;
  }

  return (
    <div className="frame">
      <button type="button" className="button skip" onClick={() => main.current?.focus()}>
        Skip to the content
      </button>
      <Sidebar networks={networks.data ?? []} network={usual} screen={screen} section={opened ? undefined : segments[0]} />
      <div className="frame-column">
        <header>
          {simulation && (
            <div className="banner accent" role="note">
              <FlaskConical aria-hidden />
              <strong>Simulation</strong>
              {simulation}
            </div>
          )}
          <TopBar network={opened} screen={screen} nested={segments.length > 3} />
          <StaleBanner />
        </header>
        <main ref={main} tabIndex={-1}>
          <ErrorBoundary place={pathOf(...segments)}>
            <Suspense key={screen?.path} fallback={<Loading />}>
              <Loaded query={networks}>{route}</Loaded>
            </Suspense>
          </ErrorBoundary>
        </main>
      </div>
      <Toasts />
    </div>
  );
}

/** Shows nothing until it is known what must be masked. */
function NetworkScope({ network, children }: { network: Summary; children: ReactNode }) {
  return (
    <Loaded query={useCatalog(network)}>
      {(catalog) => (
        <CatalogContext value={catalog}>
          <SummaryContext value={network}>{children}</SummaryContext>
        </CatalogContext>
      )}
    </Loaded>
  );
}
