import type { Task } from '@debrief/shared/client';
import { allowingHosts } from '@debrief/shared/task';
import { type ReactNode, useState } from 'react';
import { api } from '../data/api.ts';
import { FaultsError } from '../data/faults.ts';
import { useTaskAction } from '../data/refresh.ts';
import { useIsAdmin } from '../data/session.ts';
import { Choices } from '../ui/Choices.tsx';
import { Confirm } from '../ui/Confirm.tsx';
import { currentBrief } from './explain.ts';

/** Offered while a task that was refused a host needs a person. The agent chose the hosts, so none starts ticked. */
export function AllowHosts({ task }: { task: Task }): ReactNode {
  const { id, status, question, sandbox } = task;
  const refused = currentBrief(task)?.evidence.refused_hosts ?? [];
  const [ticked, setTicked] = useState<string[]>();
  const chosen = refused.filter((host) => ticked?.includes(host));
  const retry = useTaskAction(id, {
    async mutationFn() {
      if (chosen.length === 0) {
        throw new FaultsError([{ field: 'Refused hosts', message: 'tick at least one' }]);
      }
      return api.retry(id, { sandbox: allowingHosts(sandbox, chosen) });
    },
    onSuccess: () => setTicked(undefined),
  });
  const offered = useIsAdmin() && refused.length > 0 && status !== 'done' && status !== 'working';
  return (
    <>
      {offered && (
        <button type="button" className="button" onClick={() => setTicked([])}>
          Allow a host…
        </button>
      )}
      {ticked && (
        <Confirm
          title="Allow hosts that the sandbox refused"
          action="Allow and retry"
          request={retry}
          onConfirm={() => retry.mutate()}
          onClose={() => setTicked(undefined)}
        >
          <p>The agent can send whatever it can read to these. Allow only those that you trust.</p>
          {question && <p>Its open question is answered with the hosts that it may now reach.</p>}
          <Choices legend="Refused hosts" options={refused} chosen={chosen} onChange={setTicked} />
        </Confirm>
      )}
    </>
  );
}
