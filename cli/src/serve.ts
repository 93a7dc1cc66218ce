import { once } from 'node:events';
import type { Service } from '@debrief/shared/service';
import { note } from './terminal.ts';

/** npm passes on a Ctrl-C that the terminal has already delivered, so one press can arrive twice. */
const ECHO_MS = 2000;

/** Runs a service until a signal comes, then stops it and exits. A later signal exits at once. */
export async function serve(start: (stopping: AbortSignal) => Promise<Service>): Promise<never> {
  const stopping = stopSignal();
  const service = await start(stopping);
  if (!stopping.aborted) await once(stopping, 'abort');
  await service.stop();
  process.exit(0);
}

function stopSignal(): AbortSignal {
  const controller = new AbortController();
  let firstAt: number | undefined;
  const onSignal = (): void => {
    firstAt ??= performance.now();
    controller.abort();
    if (performance.now() - firstAt < ECHO_MS) return;
    note('Exiting without waiting for a clean stop.');
    process.exit(1);
  };
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, onSignal);
  return controller.signal;
}
