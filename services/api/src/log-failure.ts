import type { Logger } from '@debrief/shared/service';
import { messageOf } from '@debrief/shared/util';
import { isOutage } from '@debrief/shared/store';

/** For background work that will be tried again. An outage is expected, and gets no stack. */
export function logFailure(log: Logger, work: string): (error: unknown) => void {
  return (err) => {
    if (isOutage(err)) log.warn({ cause: messageOf(err) }, `${work} is waiting for MongoDB`);
    else log.error({ err }, `${work} failed`);
  };
}
