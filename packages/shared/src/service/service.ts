import { type Logger, pino } from 'pino';
import type { ServiceSettings } from '../settings/settings.ts';

export type { Logger };

/** What each service's `start(env)` returns. */
export interface Service {
  stop(): Promise<void>;
}

export function createLogger(service: string, level: ServiceSettings['DEBRIEF_LOG_LEVEL']): Logger {
  return pino({
    level,
    base: { service, pid: process.pid },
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
