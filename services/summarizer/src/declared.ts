import type { Case, Finding } from './case.ts';

/** The agent's `Outcome:` line. Bad news is believed; good news only if the rules agree. */
export function findByAgent({ reading }: Case, rules: Finding): Finding | undefined {
  const { declared } = reading;
  if (!declared || (declared.outcome === 'finished' && !rules.finished)) return undefined;
  return { ...rules, source: 'agent', reason: REASONS[declared.outcome] };
}

const REASONS = {
  finished: 'The agent reported that it finished, and nothing casts doubt on that.',
  unfinished: 'The agent reported that the work is unfinished.',
  blocked: 'The agent reported that it is blocked.',
};
