// What a verdict does to its task: it is nudged, goes to review, or is completed.
import { briefFromFacts, overrule } from '../brief.ts';
import type { TaskRecord } from '../record.ts';
import { kindOf } from '../run-kind.ts';
import type { Brief } from '../schema.ts';
import { verdictOf } from '../status.ts';
import { askModelAgain, complete } from './completing.ts';
import type { Judgement, Move } from './events.ts';
import { mayAsk, openQuestion } from './interactions.ts';
import { isLandingStopped } from './landing/patches.ts';
import { afterDone } from './reviewing.ts';
import { sendBack } from './send-back.ts';

const NUDGE =
  'Finish whatever you can without a person. If you cannot go on without one, say exactly what you need. If nothing is left, say so.';

export function applyVerdict(
  task: TaskRecord,
  found: Brief,
  judgement: Judgement,
  now: Date,
): Move {
  const earlier = task.state === 'completed' ? task.brief : undefined;
  if (earlier && found.model_error) {
    // The rules must not replace a verdict: their "done" could release tasks that a model held back.
    const brief = { ...earlier, model_error: found.model_error };
    return { brief, ...(task.model_failures && askModelAgain(task, now)) };
  }
  // Reading the author's ending once more cannot overrule its reviewer.
  if (earlier && task.state_reason === 'review') return {};

  const brief = enforce(task, found, judgement.declared);
  // Nor can it mend a refused merge or a forge's failed check. The new verdict is kept in
  // `done_brief`, and shown once that fault is cleared.
  if (earlier && isLandingStopped(task)) {
    const { done_brief: held } = task;
    return { done_brief: held && { ...brief, evidence: held.evidence }, model_failures: undefined };
  }
  const asked =
    verdictOf(brief) === 'waiting_on_you' && mayAsk(task) ? judgement.question : undefined;
  // After Re-summarize or a pin, a person is already looking at the task.
  const watched = earlier && (task.judging?.forced || task.pin);
  const content = asked || watched ? undefined : wordNudge(brief);
  const nudged = content && sendBack(task, { cause: 'nudge', content }, now);
  if (nudged) return { ...nudged, brief };

  if (brief.finished) return afterDone(task, brief, now);
  return { ...complete(task, brief, now), question: asked && openQuestion(task, asked, 'prose') };
}

/** Takes back a verdict of done that the run's facts, or a missing `Outcome:` line, forbid. */
function enforce({ name, run, nudges }: TaskRecord, brief: Brief, declared = false): Brief {
  if (!brief.finished) return brief;
  const evidence = (run && kindOf(run) === 'work' && run.evidence) || brief.evidence;
  const facts = briefFromFacts(name, { outcome: 'completed' }, evidence);
  if (facts) return facts;
  if (!nudges || declared || brief.source !== 'rules') return brief;
  return overrule(brief, {
    reason: 'The agent ended without an Outcome line, so it may have stopped half-way.',
    next_step: 'Check whether the work is finished.',
  });
}

/** What the agent is told, if a nudge is due. Failed checks have a way back of their own. */
function wordNudge(brief: Brief): string | undefined {
  const { source, finished, blocked_on, reason, next_step, evidence } = brief;
  if (source === 'facts' || blocked_on) return undefined;
  const seen = [
    ...(finished ? [] : [next_step ? `${reason} Next step: ${next_step}` : reason]),
    ...(evidence.flags ?? []).map(({ detail }) => detail),
  ];
  if (seen.length === 0) return undefined;
  const list = seen.map((line) => `- ${line}`).join('\n');
  return `Debrief read how your turn ended, and saw this:\n${list}\n\n${NUDGE}`;
}
