import { useMutation } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { messageOf } from "../api/client";
import { signIn } from "../api/session";
import { Button, Field, Input, Notice } from "../design";
import logo from "./logo.svg";

export function SignIn({ reason }: { reason?: string }) {
  const [token, setToken] = useState("");
  const [stay, setStay] = useState(false);
  const attempt = useMutation({ mutationFn: () => signIn(token, stay) });
  useEffect(() => {
    document.title = "Sign in · Portent";
  }, []);
  return (
    <main className="sign-in">
      <form
        className="card"
        onSubmit={(event) => {
          event.preventDefault();
          attempt.mutate();
        }}
      >
        <img src={logo} alt="" />
        <div>
          <h1>Sign in to Portent</h1>
          <p className="faint">Your token’s role decides what you can do.</p>
        </div>
        {reason && <Notice tone="warn">{reason}</Notice>}
        <Field label="Token" error={attempt.error ? messageOf(attempt.error) : undefined}>
          {(wiring) => (
            <Input
              {...wiring}
              type="password"
              className="mono"
              placeholder="portent_…"
              autoComplete="current-password"
              autoFocus
              required
              value={token}
              onChange={(event) => setToken(event.target.value)}
            />
          )}
        </Field>
        <label className="row soft">
          <input type="checkbox" checked={stay} onChange={(event) => setStay(event.target.checked)} />
          Stay signed in on this browser
        </label>
        <Button type="submit" variant="primary" busy={attempt.isPending}>
          Sign in
        </Button>
      </form>
      <p className="faint small">
        No token? Whoever runs the server can make one:
        <br />
        <code className="soft">portent token create NAME --role viewer</code>
      </p>
    </main>
  );
}
