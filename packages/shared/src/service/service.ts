import { hostname } from 'node:os';
import { type Logger, pino } from 'pino';
import type { ServiceSettings } from '../settings/settings.ts';

export type { Logger };

/** What each service's `start(env)` returns. */
export interface Service {
  stop(): Promise<void>;
}

/** `fields` are in every line, as are the service and the host. */
export function createLogger(
  service: string,
  level: ServiceSettings['DEBRIEF_LOG_LEVEL'],
  fields: Record<string, string> = {},
): Logger {
  return pino({
    level,
    base: { service, host: hostname(), pid: process.pid, ...fields },
    timestamp: pino.stdTimeFunctions.isoTime,
    // The default serializer copies every property, and clients put commands and headers there.
    serializers: {
      err: (error: unknown) =>
        error instanceof Error
          ? { type: error.name, message: error.message, stack: error.stack }
          : { message: String(error) },
    },
  });
}
