export interface Loop {
  /** Runs the work now, or as soon as the pass in progress has ended. */
  nudge(): void;
  /** Resolves once the pass in progress has ended. */
  stop(): Promise<void>;
}

/** Runs `work` every `intervalMs`, and never twice at the same time. */
export function every(
  intervalMs: number,
  work: () => Promise<void>,
  onError: (error: unknown) => void,
  { atOnce = true } = {},
): Loop {
  let pass: Promise<void> | undefined;
  let again = false;
  let stopped = false;

  function nudge(): void {
    again = pass !== undefined;
    if (again || stopped) return;
    pass = work()
      .catch(onError)
      .finally(() => {
        pass = undefined;
        if (again) nudge();
      });
  }

  const timer = setInterval(nudge, intervalMs);
  if (atOnce) nudge();
  return {
    nudge,
    async stop() {
      stopped = true;
      clearInterval(timer);
      await pass;
    },
  };
}
