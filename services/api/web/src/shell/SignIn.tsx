import { type ReactNode, useState } from 'react';
import { takeOver, useNewcomer } from '../data/identity.ts';
import { Field, Form } from '../ui/Form.tsx';
import logo from './logo.svg';
import type { SignInMutation } from './useSignIn.ts';

export function SignIn({ signIn }: { signIn: SignInMutation }): ReactNode {
  const [typed, setTyped] = useState<string>();
  const newcomer = useNewcomer();
  // A link's token has left the address bar, so it waits here for a second try.
  const token = typed ?? (signIn.isError ? signIn.variables : '');

  return (
    <Form
      className="panel sign-in"
      busy={signIn.isPending}
      onSend={() => signIn.mutate(token.trim())}
    >
      <img src={logo} alt="" width={40} height={40} />
      <h1>Sign in to Debrief</h1>
      {newcomer && (
        <div className="notice stack" role="alert">
          <p>
            <strong>{newcomer.name}</strong> has signed in from another tab, and a browser holds one
            sign-in at a time. What you typed here is kept for when you sign in again.
          </p>
          <button type="button" className="button" onClick={() => void takeOver(newcomer)}>
            Continue as {newcomer.name}
          </button>
        </div>
      )}
      <p className="muted">
        Open the link that <code>debrief up</code> printed, or paste your token.
      </p>
      <Field label="Token" error={signIn.error?.message}>
        {(control) => (
          <input
            {...control}
            type="password"
            name="token"
            autoComplete="current-password"
            value={token}
            onChange={(event) => setTyped(event.target.value)}
          />
        )}
      </Field>
      <button type="submit" className="button primary" disabled={signIn.isPending}>
        Sign in
      </button>
    </Form>
  );
}
