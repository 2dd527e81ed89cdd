import { FilePlus2, FileUp } from "lucide-react";
import type { ReactNode } from "react";
import { Badge, Button, Card, Loaded, Page, ReadOnly } from "../design";
import { useCookbook, type Recipe } from "./api";
import { useDraft } from "./draft";
import { FileButton, FileDrop } from "./FileDrop";
import { template, templateTests } from "./text/recipe";
import { epnOf, items, textAt } from "./text/syntax";

export function Recipes({ actions }: { actions: (recipe: Recipe) => ReactNode }) {
  return (
    <Loaded query={useCookbook()}>
      {({ recipes }) => (
        <ul className="studio-recipes">
          {recipes.map((recipe) => (
            <li key={recipe.name}>
              <strong>{recipe.title}</strong>
              <p className="faint grow">{recipe.description}</p>
              <div className="row">
                <Badge>{textAt(items(epnOf(recipe.source), "epas")[0], "epaType")}</Badge>
                <span className="row push">{actions(recipe)}</span>
              </div>
            </li>
          ))}
        </ul>
      )}
    </Loaded>
  );
}

/** The ways to begin a network. */
export function Start() {
  const [, store] = useDraft(undefined);
  const open = (text: string) => store.set({ text });
  return (
    <Page title="New network" about="Start from a recipe, from a file that you have, or from a template. Nothing runs until you deploy it.">
      <ReadOnly needs="operate" />
      <div className="studio-ways">
        <div>
          <FileUp aria-hidden />
          <div className="grow">
            <h2>Open a rule file</h2>
            <p className="faint">Drop a Portent or IBM Proton file anywhere here.</p>
          </div>
          <FileButton icon={undefined} onFile={open}>
            Choose a file
          </FileButton>
        </div>
        <div>
          <FilePlus2 aria-hidden />
          <div className="grow">
            <h2>Write your own</h2>
            <p className="faint">One input, one alert and one rule to build on.</p>
          </div>
          <Button needs="operate" onClick={() => store.set({ text: template, tests: templateTests })}>
            Use the template
          </Button>
        </div>
      </div>
      <Card title="Recipes" note="Each is a working rule with its tests">
        <Recipes
          actions={({ source, tests }) => (
            <Button needs="operate" onClick={() => store.set({ text: source, tests })}>
              Use this recipe
            </Button>
          )}
        />
      </Card>
      <FileDrop onFile={open} />
    </Page>
  );
}
