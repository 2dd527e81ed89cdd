import { useEffect, useState } from "react";

const settleMillis = 150;

/** Whether a value has stopped changing, so that a drag does not cost a request for each step. */
export function useSettled(value: unknown) {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), settleMillis);
    return () => clearTimeout(timer);
  }, [value]);
  return settled === value;
}
