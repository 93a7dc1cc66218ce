import type { Entry } from '../dialect.ts';

/** Plain output is one message, given piece by piece. */
export function plainText(text: string): Entry {
  return { events: [{ type: 'text', text, main: true, delta: true }] };
}

/** It has no way to report a failure: that is left to the exit code. */
export const END_OF_TEXT: Entry = { events: [{ type: 'completed' }] };
