import { FileUp } from "lucide-react";
import { useEffect, useEffectEvent, useRef, useState, type ComponentProps } from "react";
import { messageOf } from "../api/client";
import { useCan } from "../api/session";
import { Button, toast } from "../design";
import { readFile } from "./text/file";

export type OnFile = (text: string, name: string) => void;

async function open(files: FileList | null | undefined, onFile: OnFile) {
  const [file, another] = files ?? [];
  try {
    if (another) throw new Error("open one file at a time");
    if (file) onFile(await readFile(file), file.name);
  } catch (error) {
    toast(messageOf(error), "bad");
  }
}

export function FileButton({ onFile, ...button }: ComponentProps<typeof Button> & { onFile: OnFile }) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <Button icon={FileUp} needs="operate" onClick={() => input.current?.click()} {...button} />
      <input ref={input} type="file" hidden onChange={({ target }) => void open(target.files, onFile).finally(() => (target.value = ""))} />
    </>
  );
}

/** Takes a file that is dropped anywhere on the page. */
export function FileDrop({ onFile }: { onFile: OnFile }) {
  const [over, setOver] = useState(false);
  const allowed = useCan("operate");
  const hear = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    if (!allowed) return;
    if (event.type !== "dragleave" || !event.relatedTarget) setOver(event.type === "dragover");
    if (event.type === "drop") void open(event.dataTransfer.files, onFile);
  });
  useEffect(() => {
    const ending = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const)
      addEventListener(type, (event) => hear(event), { signal: ending.signal });
    return () => ending.abort();
  }, []);
  return (
    over && (
      <div className="studio-drop">
        <FileUp aria-hidden /> Drop the file to open it
      </div>
    )
  );
}
