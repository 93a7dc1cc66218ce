import { type AgentInfo, ApiError, type CreateTask } from '@debrief/shared/client';
import { DEFAULT_AGENT } from '@debrief/shared/fleet';
import { useMutation, useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { useLocation } from 'wouter';
import { api } from '../data/api.ts';
import { agentsQuery } from '../data/queries.ts';
import { Form } from '../ui/Form.tsx';
import { Loaded, Problem } from '../ui/Loaded.tsx';
import { Title } from '../ui/Title.tsx';
import { MainFields } from './MainFields.tsx';
import { MoreFields } from './MoreFields.tsx';
import { toRequest } from './request.ts';
import { FieldErrors } from './TaskField.tsx';

export function NewTask(): ReactNode {
  const agents = useQuery(agentsQuery);
  return (
    <div className="page">
      <Title>New task</Title>
      <h1>New task</h1>
      <Loaded query={agents}>{(known) => <TaskForm agents={known} />}</Loaded>
    </div>
  );
}

function TaskForm({ agents }: { agents: AgentInfo[] }): ReactNode {
  const [, navigate] = useLocation();
  const form = useRef<HTMLFormElement>(null);
  const [type, setType] = useState(() => likeliestType(agents));
  const agent = agents.find((known) => known.type === type);

  // Sending the same form again, after a reply was lost, must not start a second task.
  const [idempotencyKey, setIdempotencyKey] = useState(randomKey);
  const create = useMutation({
    mutationFn: (task: CreateTask) => api.createTask(task, { idempotencyKey }),
  });
  const errors = create.error instanceof ApiError ? create.error.problem.errors : undefined;
  useEffect(() => {
    if (errors) revealFirstError(form.current);
  }, [errors]);

  const send = (filled: HTMLFormElement): void =>
    create.mutate(toRequest(new FormData(filled)), {
      onSuccess: ({ id }) => navigate(`/tasks/${id}`),
    });

  return (
    <Form
      ref={form}
      className="panel"
      busy={create.isPending}
      onSend={send}
      onChange={() => setIdempotencyKey(randomKey())}
    >
      <FieldErrors value={errors}>
        <MainFields agents={agents} agent={agent} onAgent={setType} />
        <details className="more-fields">
          <summary>More options</summary>
          <MoreFields options={agent?.options ?? []} />
        </details>
      </FieldErrors>
      <Problem error={create.error} />
      <div className="actions">
        <button type="submit" className="button primary" disabled={create.isPending}>
          Create task
        </button>
      </div>
    </Form>
  );
}

function likeliestType(agents: AgentInfo[]): string {
  const offered = agents.filter(({ runners }) => runners > 0).map(({ type }) => type);
  if (offered.length === 0 || offered.includes(DEFAULT_AGENT)) return DEFAULT_AGENT;
  return offered.find((type) => type !== 'demo') ?? 'demo';
}

/** `crypto.randomUUID` is missing on plain HTTP. */
function randomKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join('-');
}

function revealFirstError(form: HTMLFormElement | null): void {
  const invalid = [...(form?.querySelectorAll<HTMLElement>('[aria-invalid="true"]') ?? [])];
  for (const control of invalid) control.closest('details')?.setAttribute('open', '');
  invalid[0]?.focus();
}
