// OpenCode retries a rate limit for ever, and says so only in its log on stderr. Left alone, the run
// would hold its slot until it stalled, and the account's other tasks would each do the same.
import { isHoldReason } from '@debrief/shared/task';
import { toFailure } from '@debrief/transcript';

/** A failed request of the main agent. A sub-agent's recovery could not be seen over ACP. */
const REFUSAL = /message="stream error".* small=false .*mode=primary .*error="(?:AI_\w+: )?(.*)"/;
/** OpenCode's fourth try comes after about 20 seconds. */
const TRIES = 4;
/** For a provider that asks for a long wait, after which there is no second try to count. */
const SILENCE_MS = 60_000;

export interface RetryWatch {
  logged(line: string): void;
  /** The agent sent an update, so its model is answering again. */
  recovered(): void;
}

/** `giveUp` gets the provider's words. Other faults, such as an outage, are left to the retries. */
export function watchRetries(giveUp: (message: string) => void): RetryWatch {
  let refusals = 0;
  let silence: NodeJS.Timeout | undefined;
  return {
    logged(line) {
      const [, message] = REFUSAL.exec(line) ?? [];
      if (!message || !isLimit(message)) return;
      refusals += 1;
      if (refusals >= TRIES) giveUp(message);
      silence ??= setTimeout(giveUp, SILENCE_MS, message);
    },
    recovered() {
      clearTimeout(silence);
      [refusals, silence] = [0, undefined];
    },
  };
}

/** The log has no HTTP status, so the words must tell. */
function isLimit(message: string): boolean {
  return /\brate limit/i.test(message) || isHoldReason(toFailure({ message }).reason);
}
