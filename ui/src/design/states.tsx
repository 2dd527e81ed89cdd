import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, Compass, Lock, RotateCw, type LucideIcon } from "lucide-react";
import { Component, type ReactNode } from "react";
import { messageOf } from "../api/client";
import { useRefusal, type Right } from "../api/session";
import { Button, LinkButton } from "./controls";
import { Notice, Page } from "./surfaces";

export function Empty({
  icon: Icon,
  title,
  actions,
  children,
}: {
  icon: LucideIcon;
  title: string;
  actions?: ReactNode;
  children?: ReactNode;
}) {
  return (
    <div className="state">
      <div className="state-icon">
        <Icon aria-hidden />
      </div>
      <h2>{title}</h2>
      {children && <p>{children}</p>}
      {actions && <div className="row">{actions}</div>}
    </div>
  );
}

export const Loading = () => (
  <div className="skeleton" role="status" aria-label="Loading">
    <i />
    <i />
    <i />
  </div>
);

export function Failure({ title = "This could not be loaded", error, retry }: { title?: string; error: unknown; retry?: () => unknown }) {
  return (
    <Empty
      icon={CircleAlert}
      title={title}
      actions={
        retry && (
          <Button icon={RotateCw} onClick={() => void retry()}>
            Try again
          </Button>
        )
      }
    >
      <span role="alert">{messageOf(error)}</span>
    </Empty>
  );
}

/** Shows a query's data, which it keeps over a failed refresh, or else its loading or its failure. */
export function Loaded<T>({ query, children }: { query: UseQueryResult<T>; children: (data: T) => ReactNode }) {
  if (query.data !== undefined) return children(query.data);
  return query.error ? <Failure error={query.error} retry={query.refetch} /> : <Loading />;
}

/** Says that the user can look but not act, if that is so. */
export function ReadOnly({ needs }: { needs: Right }) {
  const refusal = useRefusal(needs);
  return refusal && <Notice icon={Lock}>{refusal}</Notice>;
}

export function NotFound({ title = "There is no such page", children }: { title?: string; children?: ReactNode }) {
  return (
    <Page title="Not found" fill>
      <Empty icon={Compass} title={title} actions={<LinkButton href="/networks">See all networks</LinkButton>}>
        {children ?? "The address may be mistyped, or come from another version of Portent."}
      </Empty>
    </Page>
  );
}

/** Keeps a fault to one screen. A change of `place` gives the screen another try. */
export class ErrorBoundary extends Component<{ place?: string; children: ReactNode }, { error?: unknown; place?: string }> {
  override state: { error?: unknown; place?: string } = {};

  static getDerivedStateFromError = (error: unknown) => ({ error });

  static getDerivedStateFromProps = ({ place }: { place?: string }, state: { place?: string }) =>
    place === state.place ? null : { place, error: undefined };

  override render() {
    if (this.state.error === undefined) return this.props.children;
    // A reload also mends the usual cause, which is a server that has been upgraded under an open page.
    return <Failure title="This screen has failed" error={this.state.error} retry={() => location.reload()} />;
  }
}
