import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link, useRoute } from 'wouter';
import { api } from '../data/api.ts';
import { BASE } from '../data/base.ts';
import { Problem } from '../ui/Loaded.tsx';
import logo from './logo.svg';

export function Header({ user }: { user: string }): ReactNode {
  const signOut = useMutation({ mutationFn: () => api.signOut(), onSuccess: forgetEverything });
  return (
    <header className="masthead">
      <Link href="/" className="brand" aria-label="Debrief">
        <img src={logo} alt="" width={24} height={24} />
        <span className="wide-only">Debrief</span>
      </Link>
      <nav aria-label="Main">
        <NavLink href="/">Board</NavLink>
        <NavLink href="/new">New task</NavLink>
        <NavLink href="/runners">Runners</NavLink>
      </nav>
      <span className="user wide-only">{user}</span>
      <button type="button" className="button quiet" onClick={() => signOut.mutate()}>
        Sign out
      </button>
      <Problem error={signOut.error} />
    </header>
  );
}

function NavLink({ href, children }: { href: string; children: string }): ReactNode {
  const [current] = useRoute(href);
  return (
    <Link href={href} aria-current={current ? 'page' : undefined}>
      {children}
    </Link>
  );
}

/** Drafts and cached tasks are not for the next person at this browser. */
function forgetEverything(): void {
  sessionStorage.clear();
  location.assign(`${BASE}/`);
}
