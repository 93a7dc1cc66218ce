import type { Brief, Ending, Evidence, Interaction } from '@debrief/shared/task';
import type { Reading } from '@debrief/transcript';

/** All that is known of a run that has ended. */
export interface Case {
  instructions: string;
  interactions: Interaction[];
  reading: Pick<Reading, 'summary' | 'declared' | 'last_message' | 'open_todos' | 'denied_tools'>;
  /** Unlike the reading's own, this may know of the exit code. */
  ending: Ending;
  /** What the log cannot show. Open to-do items and denied tools are taken from the reading. */
  evidence: Evidence;
  previous?: Brief;
}

/** What one source makes of a case. */
export type Finding = Omit<Brief, 'goal' | 'evidence' | 'stage'> &
  Partial<Pick<Brief, 'goal' | 'stage'>>;
