import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState, type KeyboardEvent } from "react";
import { messageOf } from "../api/client";
import { SearchBox } from "../design";
import { navigate } from "../lib/location";
import { ask, useDesk } from "./desk";
import { CaseLine } from "./parts";
import type { Row } from "./types";

/** What is typed may be a card's number, so it goes in a request's body and never into the URL. */
export function Search() {
  const desk = useDesk();
  const [text, setText] = useState("");
  const wanted = text.trim();
  const found = useQuery({
    queryKey: [desk.path("desk", "search"), wanted],
    queryFn: async ({ signal }) => (await ask<{ cases: Row[] }>(desk.path("desk", "search"), { json: { text: wanted }, signal })).cases,
    enabled: wanted !== "",
    placeholderData: keepPreviousData,
    gcTime: 0,
  });

  async function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Escape") setText("");
    if (event.key !== "Enter" || !(event.target instanceof HTMLInputElement) || wanted === "") return;
    const first = (await found.refetch({ cancelRefetch: false })).data?.[0];
    if (first) navigate(desk.casePath(first.id));
  }

  return (
    <div className="desk-search" role="search" onKeyDown={(event) => void onKeyDown(event)}>
      <SearchBox label={`Find a ${desk.noun} or a case`.replace(/ a (?=[aeio])/, " an ")} value={text} onChange={setText} />
      {wanted !== "" && (found.data ?? found.error) && (
        <div className="desk-found" onMouseDown={(event) => event.preventDefault()}>
          <ul aria-label="Found cases">
            {found.data?.map((row) => (
              <CaseLine key={row.id} row={row} />
            ))}
          </ul>
          {!found.data?.length && (
            <p className="faint" role="status">
              {found.error ? messageOf(found.error) : `No case matches. Type a whole number, its last four characters, or a case’s id.`}
            </p>
          )}
        </div>
      )}
    </div>
  );
}
