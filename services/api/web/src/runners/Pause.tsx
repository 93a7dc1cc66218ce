import { useMutation, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { api } from '../data/api.ts';
import { useTextDraft } from '../data/drafts.ts';
import { BOARD_KEY } from '../data/queries.ts';
import { useIsAdmin } from '../data/session.ts';
import { Confirm } from '../ui/Confirm.tsx';
import { Field } from '../ui/Form.tsx';
import { Problem } from '../ui/Loaded.tsx';
import { Sentence } from '../ui/Text.tsx';
import { Age } from '../ui/Time.tsx';
import { pauseQuery, reloadFleet } from './queries.ts';

export function PauseButton(): ReactNode {
  const [asking, setAsking] = useState(false);
  const [reason = '', setReason] = useTextDraft('pause');
  const running = useQuery(pauseQuery).data?.paused === false;
  const pause = useMutation({
    mutationFn: () => api.pause({ reason: reason.trim() || undefined }),
    async onSuccess() {
      await reloadFleet();
      setReason(undefined);
      setAsking(false);
    },
  });
  return (
    <>
      {running && (
        <button type="button" className="button" onClick={() => setAsking(true)}>
          Pause the fleet
        </button>
      )}
      {asking && (
        <Confirm
          title="Pause the fleet?"
          action="Pause"
          request={pause}
          onConfirm={() => pause.mutate()}
          onClose={() => setAsking(false)}
        >
          <p>No run starts until someone resumes it. Runs in progress go on.</p>
          <Field label="Reason" hint="Optional. It is shown on every task that waits.">
            {(control) => (
              <input
                {...control}
                value={reason}
                onChange={(event) => setReason(event.target.value)}
              />
            )}
          </Field>
        </Confirm>
      )}
    </>
  );
}

/** Nothing, unless the fleet is paused. */
export function PauseNotice(): ReactNode {
  return useIsAdmin() ? <PauseItself /> : <PauseOfOwnTasks />;
}

function PauseItself(): ReactNode {
  const { paused, by, at, reason } = useQuery(pauseQuery).data ?? {};
  const resume = useMutation({ mutationFn: () => api.resume(), onSuccess: reloadFleet });
  if (!paused) return null;
  return (
    <section className="banner spread" aria-label="Paused">
      <div>
        <p>
          <strong>The fleet is paused{reason ? ':' : '.'}</strong> {reason}
        </p>
        <p className="small">
          By {by}, {at && <Age at={at} />}. No run starts, and those in progress go on.
        </p>
      </div>
      <button
        type="button"
        className="button"
        disabled={resume.isPending}
        onClick={() => resume.mutate()}
      >
        Resume the fleet
      </button>
      <Problem error={resume.error} />
    </section>
  );
}

/** Only an admin may read the pause. Others learn of it from a task of theirs that it stops. */
function PauseOfOwnTasks(): ReactNode {
  const [stopped] =
    useQuery({
      queryKey: [...BOARD_KEY, 'paused'],
      queryFn: () => api.listTasks({ status: 'working', state_reason: 'paused', limit: 1 }),
    }).data?.data ?? [];
  if (!stopped?.error) return null;
  return (
    <section className="banner" aria-label="Paused">
      <strong>Work is paused.</strong> <Sentence text={stopped.error} />
    </section>
  );
}
