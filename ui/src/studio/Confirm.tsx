import { useState, type ReactNode } from "react";
import { Button, Dialog } from "../design";

interface Question {
  title: string;
  text: ReactNode;
  verb: string;
  act: () => void;
}

/** Asks before work is lost. Render the first result. */
export function useConfirm() {
  const [question, ask] = useState<Question>();
  const close = () => ask(undefined);
  const dialog = question && (
    <Dialog
      title={question.title}
      onClose={close}
      actions={
        <>
          <Button onClick={close}>Cancel</Button>
          <Button
            variant="danger"
            onClick={() => {
              close();
              question.act();
            }}
          >
            {question.verb}
          </Button>
        </>
      }
    >
      <p className="soft">{question.text}</p>
    </Dialog>
  );
  return [dialog, ask] as const;
}
