import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Route, Switch } from 'wouter';
import { Board } from './board/Board.tsx';
import { sessionQuery } from './data/queries.ts';
import { NewTask } from './new-task/NewTask.tsx';
import { Runners } from './runners/Runners.tsx';
import { Shell } from './shell/Shell.tsx';
import { SignIn } from './shell/SignIn.tsx';
import { useSignIn } from './shell/useSignIn.ts';
import { TaskPage } from './task/TaskPage.tsx';
import { Loaded, NotFound } from './ui/Loaded.tsx';

export function App(): ReactNode {
  const session = useQuery(sessionQuery);
  const signIn = useSignIn();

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

function Pages(): ReactNode {
  return (
    <Switch>
      <Route path="/" component={Board} />
      <Route path="/new" component={NewTask} />
      <Route path="/runners" component={Runners} />
      <Route path="/tasks/:id">{({ id }) => <TaskPage key={id} id={id} />}</Route>
      <Route>
        <NotFound what="Page" />
      </Route>
    </Switch>
  );
}
