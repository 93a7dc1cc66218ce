// Replies hide the credentials in a project's URLs. A project that is read, edited and sent back
// must not lose them.
import type { Project, Schedule, TaskRequest } from '@debrief/shared/project';
import { withoutCredentials } from '@debrief/shared/task';
import { invalid } from '../http/problem.ts';

type WithRepo = Pick<TaskRequest, 'repo'>;

/** Puts back what `publicProject` took out, wherever `sent` still names the same repository. */
export function withCredentialsOf(stored: Project, sent: Project): Project {
  const { defaults, schedules } = sent;
  return {
    ...sent,
    ...(defaults && { defaults: withUrlOf(stored.defaults, defaults) }),
    ...(schedules && {
      schedules: schedules.map((schedule, index) => {
        const earlier = findEarlier(stored.schedules ?? [], schedules, schedule, index);
        return { ...schedule, task: withUrlOf(earlier?.task, schedule.task) };
      }),
    }),
  };
}

/** The stored schedule that `schedule` was: the one of its name, or else one that has lost its name. */
function findEarlier(
  stored: Schedule[],
  sent: Schedule[],
  schedule: Schedule,
  index: number,
): Schedule | undefined {
  const isUnchanged = (old: Schedule, now: Schedule): boolean =>
    old.name === now.name && isShownAs(old.task, now.task);
  const same = stored.find((old) => isUnchanged(old, schedule));
  if (same) return same;

  const renamed = stored.filter(
    (old) => isShownAs(old.task, schedule.task) && !sent.some((now) => isUnchanged(old, now)),
  );
  if (new Set(renamed.map(({ task }) => task.repo?.url)).size <= 1) return renamed[0];
  const names = renamed.map(({ name }) => name).join(' or ');
  const message = `could take the credentials of the schedule ${names}, which differ. Put them in the URL, or rename or remove one schedule at a time`;
  throw invalid([{ field: `schedules.${index}.task.repo.url`, message }]);
}

function withUrlOf<Fields extends WithRepo>(stored: WithRepo | undefined, sent: Fields): Fields {
  if (!stored || !isShownAs(stored, sent)) return sent;
  return { ...sent, repo: { ...sent.repo, url: stored.repo?.url } };
}

function isShownAs({ repo }: WithRepo, sent: WithRepo): boolean {
  return repo?.url !== undefined && withoutCredentials(repo.url) === sent.repo?.url;
}
