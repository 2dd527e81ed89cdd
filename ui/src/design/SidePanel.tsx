import { X } from "lucide-react";
import { useEffect, useRef, type ReactNode } from "react";
import { Button } from "./controls";

/** Details beside a list or a graph, within a Card that has the class "split". */
export function SidePanel({
  title,
  badge,
  footer,
  onClose,
  children,
}: {
  title: string;
  badge?: ReactNode;
  footer?: ReactNode;
  onClose: () => void;
  children: ReactNode;
}) {
  const panel = useRef<HTMLElement>(null);
  useEffect(() => {
    panel.current?.scrollIntoView({ block: "nearest" });
  }, [title]);
  return (
    <section ref={panel} className="side-panel" aria-label={title}>
      <div className="card-head">
        <h2 className="clip" title={title}>
          {title}
        </h2>
        {badge}
        <Button className="push" variant="quiet" icon={X} label="Close the panel" onClick={onClose} />
      </div>
      <div key={title} className="card-body stack grow" tabIndex={0}>
        {children}
      </div>
      {footer && <div className="card-foot">{footer}</div>}
    </section>
  );
}
