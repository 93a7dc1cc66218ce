import type { Overrides, Task } from '@debrief/shared/client';
import { allowingHosts } from '@debrief/shared/task';
import { useQuery } from '@tanstack/react-query';
import type { ComponentProps, ReactNode } from 'react';
import { z } from 'zod';
import { api } from '../data/api.ts';
import { createDrafts } from '../data/drafts.ts';
import { agentsQuery } from '../data/queries.ts';
import { useTaskAction } from '../data/refresh.ts';
import { useIsAdmin } from '../data/session.ts';
import { Confirm } from '../ui/Confirm.tsx';
import { Field } from '../ui/Form.tsx';

type Typed = Record<string, string>;
const drafts = createDrafts('retries', z.record(z.string(), z.string()));

const AMOUNT = {
  inputMode: 'decimal',
  pattern: String.raw`\$?\d+([.,]\d{1,2})?`,
  title: 'A number, such as 5 or 2.50',
} as const;

export function RetryDialog({ task, onClose }: { task: Task; onClose: () => void }): ReactNode {
  const { id, agent, repo } = task;
  const admin = useIsAdmin();
  const typed = drafts.useOne(id) ?? {};
  const types = useQuery(agentsQuery).data?.map(({ type }) => type) ?? [agent.type];
  const retry = useTaskAction(id, {
    mutationFn: () => api.retry(id, toOverrides(typed, task)),
    onSuccess() {
      drafts.set(id, undefined);
      onClose();
    },
  });
  const set = (name: string, value: string): void => drafts.set(id, { ...typed, [name]: value });
  const input = (
    name: string,
    label: string,
    now?: string | number,
    rules?: ComponentProps<'input'>,
  ): ReactNode => (
    <Field label={label}>
      {(control) => (
        <input
          {...control}
          {...rules}
          placeholder={now?.toString()}
          value={typed[name] ?? ''}
          onChange={(event) => set(name, event.target.value)}
        />
      )}
    </Field>
  );

  return (
    <Confirm
      title="Retry with other settings"
      action="Retry task"
      request={retry}
      onConfirm={() => retry.mutate()}
      onClose={onClose}
    >
      <p className="muted">
        What you leave empty stays as it is. Another agent starts without this one's model and
        limits.
      </p>
      <div className="field-grid">
        <Field label="Agent">
          {(control) => (
            <select
              {...control}
              value={typed.type || agent.type}
              onChange={({ target }) =>
                set('type', target.value === agent.type ? '' : target.value)
              }
            >
              {types.map((type) => (
                <option key={type}>{type}</option>
              ))}
            </select>
          )}
        </Field>
        {input('model', 'Model', agent.model)}
      </div>
      {admin && (
        <>
          <div className="field-grid">
            {input('minutes', 'Timeout (minutes)', Math.ceil(task.timeout_seconds / 60), AMOUNT)}
            {input('budget', 'Budget (USD)', agent.max_budget_usd, AMOUNT)}
            {input('turns', 'Max turns', agent.max_turns, { type: 'number', min: 1 })}
          </div>
          {input('setup', 'Setup', task.setup)}
          {input('verify', 'Verify', task.verify)}
          {repo && input('url', 'Repository', repo.url)}
          {task.sandbox && input('hosts', 'More hosts to allow')}
        </>
      )}
    </Confirm>
  );
}

function toOverrides(typed: Typed, task: Task): Overrides {
  const text = (name: string): string | undefined => typed[name]?.trim() || undefined;
  const number = (name: string, unit = 1): number | undefined => {
    const given = text(name)?.replace('$', '').replace(',', '.');
    return given === undefined ? undefined : Number(given) * unit;
  };
  const agent = {
    type: text('type'),
    model: text('model'),
    max_budget_usd: number('budget'),
    max_turns: number('turns'),
  };
  const url = text('url');
  const hosts = text('hosts')?.match(/[^\s,]+/g);
  return {
    agent: Object.values(agent).some((value) => value !== undefined) ? agent : undefined,
    timeout_seconds: number('minutes', 60),
    setup: text('setup'),
    verify: text('verify'),
    sandbox: hosts ? allowingHosts(task.sandbox, hosts) : undefined,
    repo: url ? { url } : undefined,
  };
}
