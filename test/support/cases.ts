import { createReader } from '@debrief/transcript';
import type { Case } from '@debrief/summarizer/judge';

type Overrides = Partial<Omit<Case, 'reading'>> & { reading?: Partial<Case['reading']> };

/** A run that ended normally with this message. */
export function caseOf(message: string, { reading, ...rest }: Overrides = {}): Case {
  const reader = createReader('text');
  reader.push(Buffer.from(message));
  return {
    instructions: 'Add the export feature.',
    interactions: [],
    reading: { ...reader.finish(), ...reading },
    ending: { outcome: 'completed' },
    evidence: {},
    ...rest,
  };
}

/** A verdict as a model writes it; by default, done. */
export function modelReply(fields: object = {}): string {
  return JSON.stringify({
    goal: 'Export the orders.',
    currentState: 'The export is written.',
    finished: true,
    nextStep: '',
    blockedOn: '',
    stage: 'review',
    ...fields,
  });
}
