import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect, useState } from 'react';
import { useSearchParams } from 'wouter';
import { projectsQuery, statsQuery } from '../data/queries.ts';
import { withParam } from './filter.ts';

const TYPING_PAUSE_MS = 250;

export function Filters(): ReactNode {
  const [params, setParams] = useSearchParams();
  const [typed, setTyped] = useState<string>();
  const tags = useQuery(statsQuery).data?.tags ?? [];
  const projects = useQuery(projectsQuery).data?.map(({ name }) => name) ?? [];

  useEffect(() => {
    if (typed === undefined) return undefined;
    const timer = setTimeout(() => {
      setParams(withParam('q', typed), { replace: true });
      setTyped(undefined);
    }, TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed, setParams]);

  return (
    <search className="filters">
      <input
        type="search"
        aria-label="Search tasks"
        placeholder="Search tasks"
        value={typed ?? params.get('q') ?? ''}
        onChange={(event) => setTyped(event.target.value)}
      />
      {(projects.length > 0 || params.has('project')) && (
        <Choice name="project" label="Project" values={projects} />
      )}
      <Choice name="tag" label="Tag" values={tags} />
    </search>
  );
}

interface ChoiceProps {
  name: 'tag' | 'project';
  label: string;
  values: string[];
}

function Choice({ name, label, values }: ChoiceProps): ReactNode {
  const [params, setParams] = useSearchParams();
  const chosen = params.get(name) ?? '';
  return (
    <select
      aria-label={label}
      value={chosen}
      onChange={(event) => setParams(withParam(name, event.target.value))}
    >
      <option value="">All {name}s</option>
      {[...new Set([...values, chosen])].filter(Boolean).map((value) => (
        <option key={value} value={value}>
          {value}
        </option>
      ))}
    </select>
  );
}
