import type { Project } from '@debrief/shared/client';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { stringify } from 'yaml';
import { projectsQuery } from '../data/queries.ts';
import { maySteer, useIsAdmin, useSession } from '../data/session.ts';
import { describeSandbox } from '../task/AgentConfig.tsx';
import { Fold } from '../ui/Fold.tsx';
import { formatCost } from '../ui/format.ts';
import { Loaded } from '../ui/Loaded.tsx';
import { Fact, Panel } from '../ui/Panel.tsx';
import { Output } from '../ui/Text.tsx';
import { Title } from '../ui/Title.tsx';
import { projectDrafts } from './draft.ts';

export default function Projects(): ReactNode {
  const query = useQuery(projectsQuery);
  const admin = useIsAdmin();
  return (
    <div className="page">
      <Title>Projects</Title>
      <header className="spread">
        <h1>Projects</h1>
        {admin && (
          <Link href="/new-project" className="button primary">
            New project
          </Link>
        )}
      </header>
      <Loaded query={query}>
        {(projects) =>
          projects.length > 0 ? (
            projects.map((project) => <ProjectPanel key={project.name} project={project} />)
          ) : (
            <p className="blank-slate muted">
              {admin
                ? 'No projects yet. A project names a repository and its checks once, so that a new task needs only its instructions.'
                : 'Your token has no project. Ask an admin for one that has.'}
            </p>
          )
        }
      </Loaded>
    </div>
  );
}

function ProjectPanel({ project }: { project: Project }): ReactNode {
  const { name, defaults = {}, schedules = [], daily_budget_usd } = project;
  const admin = useIsAdmin();
  const mayStart = maySteer(useSession(), defaults);
  const unsaved = projectDrafts.useOne(name);
  const links = (
    <div className="actions">
      {unsaved && (
        <span className="badge" data-tone="doubt">
          Unsaved changes
        </span>
      )}
      <Link href={`/?${new URLSearchParams({ project: name })}`} className="button">
        Tasks
      </Link>
      {mayStart && (
        <Link href={`/new?${new URLSearchParams({ project: name })}`} className="button">
          Start a task
        </Link>
      )}
      {admin && (
        <Link href={`/projects/${name}`} className="button">
          Edit
        </Link>
      )}
    </div>
  );
  return (
    <Panel title={name} aside={links}>
      <dl className="facts">
        <Fact label="Repository">{defaults.repo?.url}</Fact>
        <Fact label="Verify">{defaults.verify && <code>{defaults.verify}</code>}</Fact>
        <Fact label="Sandbox">{describeSandbox(defaults.sandbox) ?? 'Off'}</Fact>
        <Fact label="Secrets">{project.secrets?.join(', ')}</Fact>
        <Fact label="Daily budget">{formatCost(daily_budget_usd)}</Fact>
        <Fact label="Runs at once">{project.max_running}</Fact>
        <Fact label="Schedules">
          {schedules.length > 0 &&
            schedules.map((each) => (
              <p key={each.name}>
                {each.name} <code>{each.cron}</code> {each.timezone ?? 'UTC'}
              </p>
            ))}
        </Fact>
      </dl>
      <Fold label="All its settings, as debrief.yaml">
        <Output text={stringify(project)} />
      </Fold>
    </Panel>
  );
}
