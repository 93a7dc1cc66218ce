import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect } from 'react';
import { BASE } from './data/base.ts';
import { sessionQuery } from './data/queries.ts';
import { Pages } from './shell/pages.tsx';
import { Shell } from './shell/Shell.tsx';
import { SignIn } from './shell/SignIn.tsx';
import { useSignIn } from './shell/useSignIn.ts';
import { Loaded } from './ui/Loaded.tsx';

export function App(): ReactNode {
  const session = useQuery(sessionQuery);
  const signIn = useSignIn();

  // The queue dashboard sends a browser here to sign in.
  const dashboard = new URLSearchParams(location.search).get('dashboard');
  if (session.data && dashboard?.startsWith('/'))
    return <Leave to={`${BASE}/admin/queues${dashboard}`} />;

  if (session.data) {
    return (
      <Shell user={session.data.name}>
        <Pages />
      </Shell>
    );
  }
  return (
    <main className="gate">
      <Loaded query={session}>{() => <SignIn signIn={signIn} />}</Loaded>
    </main>
  );
}

function Leave({ to }: { to: string }): ReactNode {
  useEffect(() => location.replace(to), [to]);
  return null;
}
