import type { Overrides, Task } from '@debrief/shared/client';
import { MEMBER_TASK_FIELDS } from '@debrief/shared/project';
import { allowingHosts, retrySchema } from '@debrief/shared/task';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { z } from 'zod';
import { api } from '../data/api.ts';
import { createDrafts } from '../data/drafts.ts';
import type { Fault } from '../data/faults.ts';
import { agentsQuery } from '../data/queries.ts';
import { useTaskAction } from '../data/refresh.ts';
import { useIsAdmin } from '../data/session.ts';
import { AGENT, FIELDS, type FormField } from '../new-task/fields.ts';
import { type Texts, toRequest, toTexts } from '../new-task/request.ts';
import { Confirm } from '../ui/Confirm.tsx';
import { type ControlProps, Field } from '../ui/Form.tsx';

const drafts = createDrafts('retries', z.record(z.string(), z.string()));

/** These stand side by side. */
const SHORT = [
  AGENT.name,
  'agent.model',
  'timeout_seconds',
  'agent.max_budget_usd',
  'agent.max_turns',
];
const CHANGEABLE = [...SHORT, 'setup', 'verify', 'repo.url'].flatMap((wanted) =>
  FIELDS.filter(({ name }) => name === wanted),
);

function fieldsOf({ repo, sandbox }: Task): FormField[] {
  const read = (text: string): unknown => allowingHosts(sandbox, text.match(/[^\s,]+/g) ?? []);
  const hosts = {
    name: 'sandbox',
    label: 'More hosts to allow',
    notation: { read, write: String },
  };
  return [
    ...CHANGEABLE.filter(({ name }) => repo ?? name !== 'repo.url'),
    ...(sandbox ? [hosts] : []),
  ];
}

export function RetryDialog({ task, onClose }: { task: Task; onClose: () => void }): ReactNode {
  const { id, agent } = task;
  const admin = useIsAdmin();
  const typed = drafts.useOne(id) ?? {};
  const [faults, setFaults] = useState<Fault[]>([]);
  const types = useQuery(agentsQuery).data?.map(({ type }) => type) ?? [agent.type];
  const retry = useTaskAction(id, {
    mutationFn: (overrides: Overrides) => api.retry(id, overrides),
    onSuccess() {
      drafts.set(id, undefined);
      onClose();
    },
  });

  const current: Texts = { ...toTexts(task), sandbox: '' };
  const fields = fieldsOf(task).filter(({ name }) => admin || MEMBER_TASK_FIELDS.includes(name));
  const faultOf = (name: string): Fault | undefined =>
    faults.find(({ field }) => `${field}.`.startsWith(`${name}.`));

  function set(name: string, text: string): void {
    drafts.set(id, { ...typed, [name]: text });
    setFaults(faults.filter((fault) => fault !== faultOf(name)));
  }

  function send(): void {
    const read = toRequest(retrySchema, fields, typed);
    setFaults(read.faults);
    if (read.request) retry.mutate(read.request);
  }

  const agentMenu = (control: ControlProps): ReactNode => (
    <select
      {...control}
      value={typed[AGENT.name] || agent.type}
      onChange={({ target }) => set(AGENT.name, target.value === agent.type ? '' : target.value)}
    >
      {types.map((type) => (
        <option key={type}>{type}</option>
      ))}
    </select>
  );
  const input = (name: string, control: ControlProps): ReactNode => (
    <input
      {...control}
      autoCapitalize="none"
      placeholder={current[name]}
      value={typed[name] ?? ''}
      onChange={({ target }) => set(name, target.value)}
    />
  );
  const show = ({ name, label }: FormField): ReactNode => (
    <Field
      key={name}
      label={label}
      hint={name === 'timeout_seconds' ? 'Such as 45m or 2h.' : undefined}
      error={faultOf(name) && `${label}: ${faultOf(name)?.message}`}
    >
      {(control) => (name === AGENT.name ? agentMenu(control) : input(name, control))}
    </Field>
  );

  return (
    <Confirm
      title="Retry with other settings"
      action="Retry task"
      request={retry}
      onConfirm={send}
      onClose={onClose}
    >
      <p className="muted">
        What you leave empty stays as it is. Another agent starts without this one's model and
        limits.
      </p>
      <div className="field-grid">
        {fields.filter(({ name }) => SHORT.includes(name)).map(show)}
      </div>
      {fields.filter(({ name }) => !SHORT.includes(name)).map(show)}
    </Confirm>
  );
}
