// A stream is let in once, and may stay open for days. This ends it when its token or session ends.
import type { Backend, Service } from '@debrief/shared/service';
import { every } from '@debrief/shared/util';
import { logFailure } from '../log-failure.ts';

const POLL_MS = 2000;

/** What a request was let in with, if that can be taken back while the API runs. */
export interface Revocable {
  /** Requests with the same key share one check. */
  key: string;
  isValid(): Promise<boolean>;
}

export interface Revocations extends Service {
  watch(credential: Revocable, onRevoked: () => void, until: AbortSignal): void;
  /** Has every API process, this one included, check now. */
  announce(): void;
  check(): void;
}

export function startRevocations(backend: Backend): Revocations {
  const watched = new Map<() => void, Revocable>();

  async function checkAll(): Promise<void> {
    const checks = new Map<string, Promise<boolean>>();
    await Promise.all(
      [...watched].map(async ([onRevoked, credential]) => {
        const check = checks.get(credential.key) ?? credential.isValid();
        checks.set(credential.key, check);
        if (!(await check)) onRevoked();
      }),
    );
  }

  const loop = every(POLL_MS, checkAll, logFailure(backend.log, "checking open streams' tokens"));
  return {
    watch(credential, onRevoked, until) {
      if (until.aborted) return;
      watched.set(onRevoked, credential);
      until.addEventListener('abort', () => watched.delete(onRevoked));
    },
    announce() {
      loop.nudge();
      backend.wake('revoked', {});
    },
    check: () => loop.nudge(),
    stop: () => loop.stop(),
  };
}
