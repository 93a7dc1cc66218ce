import { setTimeout as sleep } from 'node:timers/promises';
import { explainRefusal } from '@debrief/shared/queue';

const PATIENCE_MS = 2000;

/** Nothing if the server answers `probe` in time. Otherwise why it refused, or else `unreachable`. */
export function findFault(
  probe: Promise<unknown>,
  unreachable: string,
): Promise<string | undefined> {
  const answer = probe.then(
    () => undefined,
    (error: unknown) => explainRefusal(error) ?? unreachable,
  );
  return Promise.race([answer, sleep(PATIENCE_MS, unreachable, { ref: false })]);
}
