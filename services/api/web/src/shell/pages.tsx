// Every screen, with the lowest role that may use it. The API serves the page at the same paths.
import type { Role } from '@debrief/shared/client';
import { hasRole } from '@debrief/shared/project';
import { lazy, type ReactNode, Suspense } from 'react';
import { Link, Route, Switch, useLocation } from 'wouter';
import { Board } from '../board/Board.tsx';
import { useSession } from '../data/session.ts';
import { Runners } from '../runners/Runners.tsx';
import { TaskPage } from '../task/TaskPage.tsx';
import { NotFound } from '../ui/Loaded.tsx';
import { Title } from '../ui/Title.tsx';

// The board should not wait for these. The projects' screens bring a YAML library.
const NewTask = lazy(() => import('../new-task/NewTask.tsx'));
const Usage = lazy(() => import('../usage/Usage.tsx'));
const Tokens = lazy(() => import('../tokens/Tokens.tsx'));
const Projects = lazy(() => import('../projects/Projects.tsx'));
const ProjectPage = lazy(() => import('../projects/ProjectForm.tsx'));

interface Screen {
  path: string;
  role: Role;
  /** In the navigation bar, if it is there. */
  label?: string;
  show: (params: Partial<Record<string, string>>) => ReactNode;
}

const SCREENS: Screen[] = [
  { path: '/', role: 'viewer', label: 'Board', show: () => <Board /> },
  { path: '/tasks/:id', role: 'viewer', show: ({ id = '' }) => <TaskPage key={id} id={id} /> },
  { path: '/new', role: 'member', label: 'New task', show: () => <NewTask /> },
  { path: '/projects', role: 'viewer', label: 'Projects', show: () => <Projects /> },
  { path: '/projects/:name', role: 'admin', show: ({ name }) => <ProjectPage name={name} /> },
  { path: '/new-project', role: 'admin', show: () => <ProjectPage /> },
  { path: '/usage', role: 'viewer', label: 'Usage', show: () => <Usage /> },
  { path: '/runners', role: 'admin', label: 'Runners', show: () => <Runners /> },
  { path: '/tokens', role: 'admin', label: 'Tokens', show: () => <Tokens /> },
];

export function Pages(): ReactNode {
  const own = useSession()?.role ?? 'viewer';
  return (
    <Suspense fallback={<output className="loading">Loading…</output>}>
      <Switch>
        {SCREENS.map(({ path, role, show }) => (
          <Route key={path} path={path}>
            {hasRole(own, role) ? show : <NotAllowed own={own} needed={role} />}
          </Route>
        ))}
        <Route>
          <NotFound what="Page" />
        </Route>
      </Switch>
    </Suspense>
  );
}

export function Navigation(): ReactNode {
  const own = useSession()?.role ?? 'viewer';
  const [, section] = useLocation()[0].split('/');
  return (
    <nav aria-label="Main">
      {SCREENS.filter(({ label, role }) => label && hasRole(own, role)).map(({ path, label }) => (
        <Link key={path} href={path} aria-current={path === `/${section}` ? 'page' : undefined}>
          {label}
        </Link>
      ))}
    </nav>
  );
}

function NotAllowed({ own, needed }: { own: Role; needed: Role }): ReactNode {
  return (
    <div className="blank-slate">
      <Title>Not allowed</Title>
      <h1>This page is for {needed}s</h1>
      <p className="muted">You are signed in as a {own}. An admin can give you another token.</p>
      <Link href="/" className="button">
        Back to the board
      </Link>
    </div>
  );
}
