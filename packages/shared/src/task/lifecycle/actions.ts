// Steps that a person takes.
import { overrideAgent } from '../create.ts';
import { addToHistory } from '../history.ts';
import type { RunRecord, TaskRecord } from '../record.ts';
import type { Answer, Overrides } from '../requests.ts';
import { hostsOf, type Sandbox } from '../sandbox.ts';
import type { Interaction, Question } from '../schema.ts';
import { correct, markLossesSeen, stepToRepeat } from './corrections.ts';
import { type EventOf, type Patch, type Refusal, refuse, type Step, UNCHANGED } from './events.ts';
import { overLimit, questionEntry } from './interactions.ts';
import { retryLanding } from './landing/asking.ts';
import { backFromMergeRun, isLandingStopped } from './landing/patches.ts';
import { enqueueWork, setReason } from './queueing.ts';
import { startReview } from './reviewing.ts';
import { COUNTS_RESET } from './send-back.ts';

export function answered(task: TaskRecord, { answer, by }: EventOf<'answered'>, now: Date): Step {
  const { question } = task;
  if (!question) {
    return refuse(
      'question_not_open',
      'The task has no open question: it may just have been answered. Send a follow-up instead.',
    );
  }
  if (answer.question_id !== undefined && answer.question_id !== question.id) {
    return refuse(
      'question_not_open',
      'That question is no longer open. Fetch the task to see the one that is.',
    );
  }
  const reply = wordAnswer(question, answer);
  if ('refused' in reply) return reply;

  const timestamp = now.toISOString();
  const append: Interaction[] = [
    {
      type: 'answer',
      ...reply,
      timestamp,
      tool_use_id: question.id,
      by,
      on_behalf_of: answer.on_behalf_of,
    },
  ];
  // A question that was only guessed from prose, or did not fit, enters the history with its answer.
  if (!task.interactions?.some(({ tool_use_id }) => tool_use_id === question.id)) {
    append.unshift(questionEntry(task, question, task.run?.ended_at ?? timestamp));
  }
  return { ...resume(task), append };
}

export function followedUp(
  task: TaskRecord,
  { message, by }: EventOf<'followed_up'>,
  now: Date,
): Step {
  if (task.state === 'awaiting_answer') {
    return refuse(
      'wrong_state',
      'The task is waiting for an answer to its question. Answer it, or cancel it first.',
    );
  }
  if (task.state === 'running' && !message.interrupt) {
    return refuse(
      'wrong_state',
      'The task is running. Wait for it, or send the message with interrupt: true.',
    );
  }
  const corrections = correct(task, message);
  if ('refused' in corrections) return corrections;
  const append: Interaction[] = [
    {
      type: 'follow_up',
      content: message.content,
      timestamp: now.toISOString(),
      by,
      on_behalf_of: message.on_behalf_of,
      attachments: message.attachments?.length ? message.attachments : undefined,
    },
  ];
  return (
    overLimit(task, append) ?? {
      ...resume(task, message),
      ...corrections,
      ...stopRun(task, 'interrupted'),
      open_todos: undefined,
      append,
    }
  );
}

export function retried(task: TaskRecord, event: EventOf<'retried'>, now: Date): Step {
  const { overrides, by, by_member } = event;
  if (task.state === 'awaiting_answer' && overrides.sandbox) {
    return answerWithSandbox(task, event, overrides.sandbox, now);
  }
  if (!['failed', 'cancelled', 'completed'].includes(task.state)) {
    return refuse(
      'wrong_state',
      `The task is ${task.state}. It can be retried only when it is failed, cancelled, or completed.`,
    );
  }
  const repeat = stepToRepeat(task, overrides);
  const history = addToHistory(task, { action: 'retried', by }, now);
  if (task.state === 'completed' && !repeat && !task.under_review && !isLandingStopped(task)) {
    // The agent ended its turn, as when it could not reach a host, so it has to be told what is new.
    if (overrides.sandbox) {
      const message = { ...overrides, content: describeSandbox(overrides.sandbox) };
      const step = followedUp(task, { type: 'followed_up', message, by }, now);
      return 'refused' in step ? step : { ...step, ...history };
    }
    return refuse(
      'wrong_state',
      'The task is completed, and waits on no failed check, push, merge or silent reviewer. Send a follow-up instead.',
    );
  }
  if (isLandingStopped(task) && task.state_reason === 'checks') {
    return refuse(
      'wrong_state',
      'A check failed on the forge, and only the forge can run it again. Debrief notices when it passes. Or send a follow-up.',
    );
  }
  const corrections = correct(task, overrides);
  if ('refused' in corrections) return corrections;
  // Under any other reason, such as a failed check, the admin was not asked about workflow files.
  const approves = !by_member && task.state_reason === 'push' && repeat?.evidence.held_workflows;
  if (isLandingStopped(task)) {
    const again = retryLanding({ ...task, ...corrections }, by, now);
    return { ...overrideRun(task, overrides), ...corrections, ...again, ...history };
  }
  const resumed = {
    ...resume(task, overrides),
    ...corrections,
    repeat,
    ...(approves && { approved_sha: task.git?.head_sha }),
    ...history,
  };
  if (!task.under_review || !onlyRaisesLimits(overrides)) return resumed;
  // It was the review that stopped, so the author need not run again.
  return { ...resumed, ...startReview(task, task.under_review.brief) };
}

/** An agent that is refused a host often asks for it, and an answer alone cannot allow one. */
function answerWithSandbox(
  task: TaskRecord,
  { overrides, by }: EventOf<'retried'>,
  sandbox: Sandbox,
  now: Date,
): Step {
  const corrections = correct(task, overrides);
  if ('refused' in corrections) return corrections;
  const answer = { answer: describeSandbox(sandbox) };
  const step = answered(task, { type: 'answered', answer, by }, now);
  if ('refused' in step) return step;
  const history = addToHistory(task, { action: 'retried', by }, now);
  return { ...step, ...overrideRun(task, overrides), ...corrections, ...history };
}

function describeSandbox(sandbox: Sandbox): string {
  const hosts = hostsOf(sandbox).join(', ') || 'no host but your model';
  return `Your sandbox now allows ${hosts}. Try again whatever it refused before.`;
}

function onlyRaisesLimits({ agent, ...others }: Overrides): boolean {
  return Object.entries({ ...agent, ...others }).every(
    ([key, value]) => value === undefined || key === 'timeout_seconds' || key === 'max_budget_usd',
  );
}

/** A run keeps its lease, until its runner has stopped it and saved its work. */
export function cancelled(task: TaskRecord, { by, reason }: EventOf<'cancelled'>, now: Date): Step {
  const { state, merge } = task;
  const stopped = {
    ...stopRun(task, 'cancelled'),
    ...addToHistory(task, { action: 'cancelled', by, reason }, now),
  };
  // Only the merge is called off, and the work is as done as it was. Not so once the agent has it.
  if (merge?.step === 'run') return { ...stopped, ...backFromMergeRun(task, merge) };
  if (merge && merge.step !== 'agent') return stopped;

  if (state === 'completed' || state === 'failed') {
    return refuse('wrong_state', `The task is ${state}, so there is nothing to cancel.`);
  }
  if (state === 'cancelled' && !task.pin) return UNCHANGED;
  return { ...setReason(), ...stopped, state: 'cancelled', question: undefined, pin: undefined };
}

export function pinned(task: TaskRecord, { pin, by }: EventOf<'pinned'>, now: Date): Step {
  const { merge } = task;
  if (!pin && !task.pin && !merge?.pin) return UNCHANGED;
  if (!pin) {
    const history = addToHistory(task, { action: 'unpinned', by }, now);
    return { pin, ...(merge && { merge: { ...merge, pin } }), ...history };
  }
  if (task.status === 'working') {
    return refuse(
      'wrong_state',
      'A task cannot be pinned while it is working. Wait for it, or cancel it.',
    );
  }
  return { pin, ...addToHistory(task, { action: 'pinned', by, reason: pin.reason }, now) };
}

function stopRun({ state, run }: TaskRecord, stop: RunRecord['stop']): Patch {
  return state === 'running' && run ? { run: { ...run, stop } } : {};
}

function resume(task: TaskRecord, overrides: Overrides = {}): Patch {
  const start: Patch =
    task.depends_on && !task.released
      ? { state: 'pending', pin: undefined, ...setReason({ reason: 'dependency' }) }
      : { ...enqueueWork(task), resumed: true };
  return {
    ...start,
    ...COUNTS_RESET,
    ...markLossesSeen(task),
    faults: 0,
    ...overrideRun(task, overrides),
  };
}

function overrideRun(task: TaskRecord, overrides: Overrides): Patch {
  const agent = overrides.agent && overrideAgent(task.agent, overrides.agent);
  return {
    ...(agent && { agent, assigned: { type: agent.type, model: agent.model } }),
    ...(overrides.timeout_seconds && { timeout_seconds: overrides.timeout_seconds }),
  };
}

function wordAnswer(
  { items }: Question,
  { answer = '', answers }: Answer,
): Pick<Interaction, 'content' | 'answers'> | Refusal {
  if (!answers) return { content: answer };
  if (answers.length !== items.length) {
    return refuse(
      'answer_mismatch',
      `answers: the question has ${items.length} item(s), and ${answers.length} answer(s) were given. Give one for each.`,
    );
  }
  const chosen = answers.map((given) => [given].flat());
  const crowded = items.findIndex((item, i) => !item.multi_select && chosen[i]?.length !== 1);
  if (crowded >= 0) {
    return refuse(
      'answer_mismatch',
      `answers.${crowded}: this item takes one answer, not several.`,
    );
  }
  const pairs = items.map(({ question }, i) => ({ question, answer: chosen[i]?.join(', ') ?? '' }));
  const lines = pairs.map((pair) =>
    pairs.length > 1 ? `${pair.question} ${pair.answer}` : pair.answer,
  );
  return { content: lines.join('\n'), answers: pairs };
}
