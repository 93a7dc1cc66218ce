import type { Session } from '@debrief/shared/client';
import { UserError } from '@debrief/shared/util';
import { useMutation, type UseMutationResult } from '@tanstack/react-query';
import { useEffect } from 'react';
import { api, isRefusal } from '../data/api.ts';
import { takeOver } from '../data/identity.ts';

const WRONG_TOKEN = 'That token was not accepted. Check it, and paste it again.';
const FITS_A_HEADER = /^[ -~]+$/;

export type SignInMutation = UseMutationResult<Session, Error, string>;

/** Signs in with a pasted token, and by itself when the address holds one. */
export function useSignIn(): SignInMutation {
  const signIn = useMutation({ mutationFn: tradeToken, onSuccess: takeOver });

  const { mutate } = signIn;
  useEffect(() => {
    const followLink = (): void => {
      const token = takeTokenFromAddress();
      if (token) mutate(token);
    };
    followLink();
    window.addEventListener('hashchange', followLink);
    return () => window.removeEventListener('hashchange', followLink);
  }, [mutate]);

  return signIn;
}

async function tradeToken(token: string): Promise<Session> {
  if (!FITS_A_HEADER.test(token)) throw new UserError(WRONG_TOKEN);
  return api.signIn(token).catch((error: unknown) => {
    throw isRefusal(error, 401) ? new UserError(WRONG_TOKEN) : error;
  });
}

function takeTokenFromAddress(): string | null {
  // URLSearchParams would read a plus sign in the token as a space.
  const token = new URLSearchParams(location.hash.slice(1).replaceAll('+', '%2B')).get('token');
  if (token !== null) history.replaceState(null, '', location.pathname + location.search);
  return token;
}
