import type { TaskRequest } from '@debrief/shared/client';
import { taskRequestSchema } from '@debrief/shared/project';
import { useIsMutating, useMutation } from '@tanstack/react-query';
import { type RefObject, useEffect, useState } from 'react';
import { useLocation } from 'wouter';
import { idsOf, isAboutFile } from '../attach/files.ts';
import { isRefusal } from '../data/api.ts';
import { type Fault, faultsOf } from '../data/faults.ts';
import { sendDraft, type TaskDraft } from './draft.ts';
import { AGENT } from './fields.ts';
import type { FormView } from './form.ts';
import { OFF } from './notations.ts';
import { toRequest } from './request.ts';

interface Options {
  id: string;
  draft: TaskDraft;
  view: FormView;
  form: RefObject<HTMLFormElement | null>;
}

interface Creating {
  send: () => void;
  sending: boolean;
  /** What the page or the API found wrong with the fields. */
  faults: Fault[];
  /** Drops the others, which an edit may have put right. */
  keepFaults: (keep: (fault: Fault) => boolean) => void;
  /** Any other failure. */
  error: Error | null;
}

/** Sends the draft, and then goes to its task, or to its first fault. */
export function useCreate({ id, draft, view, form }: Options): Creating {
  const [, navigate] = useLocation();
  const [found, setFound] = useState<Fault[]>([]);
  const [dropped, setDropped] = useState<Fault[]>([]);
  useEffect(() => {
    if (found.length > 0) revealFirstFault(form.current);
  }, [found, form]);

  const mutationKey = ['new task', id];
  const create = useMutation({
    mutationKey,
    mutationFn: (request: TaskRequest) => sendDraft(id, draft, request),
    onError: (error) => setFound(faultsIn(error).filter((fault) => !isAboutFile(fault))),
  });

  function send(): void {
    const rest = {
      project: draft.project || undefined,
      attachments: idsOf(draft.files),
      without: view.given.review === OFF ? ['review'] : undefined,
    };
    const texts = { ...view.given, [AGENT.name]: view.type };
    const { request, faults } = toRequest(taskRequestSchema, view.fields, texts, rest);
    faults.push(...findHalfFilled(form.current));
    setFound(faults);
    if (!request || faults.length > 0) return create.reset();
    create.mutate(request, { onSuccess: (task) => navigate(`/tasks/${task.id}`) });
  }

  const faults = found.filter((fault) => !dropped.includes(fault));
  return {
    send,
    // `isPending` would forget the request if its writer left the page and came back.
    sending: useIsMutating({ mutationKey }) > 0,
    faults,
    keepFaults: (keep) => setDropped(found.filter((each) => !faults.includes(each) || !keep(each))),
    error: faultsIn(create.error).length > 0 ? null : create.error,
  };
}

/** A 422 names the idempotency key, which is no field of the form. */
function faultsIn(error: Error | null): Fault[] {
  return isRefusal(error, 422) ? [] : faultsOf(error);
}

/** A date with no time has an empty value, and would start the task at once. */
function findHalfFilled(form: HTMLFormElement | null): Fault[] {
  return [...(form?.querySelectorAll('input') ?? [])]
    .filter(({ validity }) => validity.badInput)
    .map(({ name }) => ({ field: name, message: 'needs both a date and a time' }));
}

function revealFirstFault(form: HTMLFormElement | null): void {
  const invalid = [...(form?.querySelectorAll<HTMLElement>('[aria-invalid="true"]') ?? [])];
  for (const control of invalid) control.closest('details')?.setAttribute('open', '');
  invalid[0]?.focus();
}
