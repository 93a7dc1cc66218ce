// A schema is a program: the pattern `(a+)+$` can take years on forty letters. So it only ever runs
// in a thread of its own, which is ended when its time or its memory is used up.
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { Semaphore } from 'async-mutex';
import { messageOf } from '../util/errors.ts';

/** Both are JSON. With no `result`, the schema itself is checked. */
export interface SchemaCheck {
  schema: string;
  result?: string;
}

const SECONDS = 5;
const HEAP_MB = 256;
const threads = new Semaphore(2);

/** What is wrong with a schema, if anything. */
export function findSchemaFault(schema: string): Promise<string | undefined> {
  return check({ schema });
}

/** Where a result does not fit its schema, if anywhere. */
export function findMisfit(schema: string, result: string): Promise<string | undefined> {
  return check({ schema, result });
}

function check(workerData: SchemaCheck): Promise<string | undefined> {
  return threads.runExclusive(async () => {
    // The build puts check-thread.ts beside this code.
    const thread = new Worker(new URL('./check-thread.js', import.meta.url), {
      workerData,
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
    });
    let signal: AbortSignal | undefined;
    try {
      // The clock starts once its code is loaded, which on a busy machine takes a while.
      await once(thread, 'message');
      signal = AbortSignal.timeout(SECONDS * 1000);
      thread.postMessage('start', []);
      const [fault] = (await once(thread, 'message', { signal })) as [string | undefined];
      return fault;
    } catch (error) {
      if (!signal) throw error;
      const cause = signal.aborted ? `it took over ${SECONDS} seconds` : messageOf(error);
      return `cannot be checked: ${cause}. Simplify the schema's patterns and references`;
    } finally {
      await thread.terminate();
    }
  });
}
