import type { Logger } from '@debrief/shared/boot';
import { messageOf } from '@debrief/shared/errors';
import { isOutage } from '@debrief/shared/store/outage';

/** For background work that will be tried again. An outage is expected, and gets no stack. */
export function logFailure(log: Logger, work: string): (error: unknown) => void {
  return (err) => {
    if (isOutage(err)) log.warn({ cause: messageOf(err) }, `${work} is waiting for MongoDB`);
    else log.error({ err }, `${work} failed`);
  };
}
