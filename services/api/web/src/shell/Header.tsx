import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { api } from '../data/api.ts';
import { BASE } from '../data/base.ts';
import { forgetDrafts } from '../data/drafts.ts';
import { Problem } from '../ui/Loaded.tsx';
import logo from './logo.svg';
import { Navigation } from './pages.tsx';

export function Header({ user }: { user: string }): ReactNode {
  const signOut = useMutation({ mutationFn: () => api.signOut(), onSuccess: forgetEverything });
  return (
    <header className="masthead">
      <Link href="/" className="brand" aria-label="Debrief">
        <img src={logo} alt="" width={24} height={24} />
        <span>Debrief</span>
      </Link>
      <Navigation />
      <span className="user">{user}</span>
      <button type="button" className="button quiet" onClick={() => signOut.mutate()}>
        Sign out
      </button>
      <Problem error={signOut.error} />
    </header>
  );
}

/** Drafts and cached tasks are not for the next person at this browser. */
function forgetEverything(): void {
  forgetDrafts();
  location.assign(`${BASE}/`);
}
