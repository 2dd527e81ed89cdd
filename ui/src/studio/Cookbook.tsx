import { useState } from "react";
import { messageOf } from "../api/client";
import { Button, Dialog, Notice, toast } from "../design";
import { navigate } from "../lib/location";
import type { Recipe } from "./api";
import { useConfirm } from "./Confirm";
import { useDraft } from "./draft";
import { Recipes } from "./Start";

/** `onAdd` throws if the recipe does not fit the draft. */
export function Cookbook({ onAdd, onClose }: { onAdd: (recipe: Recipe) => void; onClose: () => void }) {
  const [unsaved, store] = useDraft(undefined);
  const [confirmation, confirm] = useConfirm();
  const [refusal, setRefusal] = useState<string>();

  function add(recipe: Recipe) {
    try {
      onAdd(recipe);
      toast(`“${recipe.title}” is in the draft, with its event types and tests.`);
      onClose();
    } catch (error) {
      setRefusal(`“${recipe.title}” cannot be added. ${messageOf(error)}`);
    }
  }

  function begin({ source, tests }: Recipe) {
    function act() {
      store.set({ text: source, tests });
      onClose();
      navigate("/studio");
    }
    if (unsaved.text === undefined) return act();
    confirm({
      title: "Replace the new network’s draft?",
      text: "You have begun a new network and not deployed it. It would be lost.",
      verb: "Replace it",
      act,
    });
  }

  return (
    <>
      <Dialog title="Recipes" width={860} onClose={onClose}>
        {refusal && <Notice tone="bad">{refusal}</Notice>}
        <Recipes
          actions={(recipe) => (
            <>
              <Button variant="quiet" needs="operate" onClick={() => begin(recipe)}>
                New network
              </Button>
              <Button needs="operate" onClick={() => add(recipe)}>
                Add to the draft
              </Button>
            </>
          )}
        />
      </Dialog>
      {confirmation}
    </>
  );
}
