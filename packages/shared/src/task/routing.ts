// Decides where a task that has not started should wait, and why.
import { queueOf } from '../queue/names.ts';
import { explainBudget, type LowBudget } from './budget.ts';
import type { TaskEvent, Wait } from './lifecycle/events.ts';
import { canServe, explainUnmetNeeds, type Needy, type Offer } from './needs.ts';
import { isSameChoice, stops } from '../fleet/choice.ts';
import { isHoldReason } from './reasons.ts';
import type { TaskRecord } from './record.ts';
import type { Hold, Runner } from '../fleet/schema.ts';
import type { AgentChoice } from './schema.ts';
import type { DependencyStatus } from './status.ts';
import { explainLimit, explainPause, explainSchedule, type Switches } from './standstill.ts';

/** A `long` hold has minutes or more to go, in which no run will try the account again. */
type FleetHold = Hold & { long?: boolean };

export interface Fleet extends Switches {
  /** The live runners, and the holds in force. */
  runners: (Pick<Runner, 'name' | 'account' | 'agents' | 'problem'> &
    Offer & { draining?: boolean })[];
  holds: FleetHold[];
  budgets?: LowBudget[];
}

type Queued = Needy &
  Pick<
    TaskRecord,
    | 'agent'
    | 'assigned'
    | 'next_run'
    | 'checkpoint'
    | 'run'
    | 'state_reason'
    | 'blocked'
    | 'project'
    | 'awaits_time'
  >;

/** What a `queued` task needs, if anything: another agent's queue, or a fresh reason for its wait. */
export function routeQueued(task: Queued, whole: Fleet): TaskEvent | undefined {
  const own = explainSchedule(task) ?? explainBudget(task, whole.budgets);
  if (own) return { type: 'waiting', wait: own };
  const paused = explainPause(whole);
  // A task that needs a person, say to renew a login, still needs one during a pause.
  if (paused && !task.blocked) return { type: 'waiting', wait: paused };
  const fleet = {
    ...whole,
    // A merge run calls no model.
    holds: task.next_run?.kind === 'merge' ? [] : whole.holds,
    runners: whole.runners.filter(
      (runner) => !runner.problem && !runner.draining && canServe(runner, task),
    ),
  };
  const choices = choicesOf(task);
  const open = choices.find((choice) => holdsOn(choice, fleet).includes(undefined));
  if (!open) return { type: 'waiting', wait: explainWait(task, choices, fleet, whole) };
  if (!isSameChoice(open, task.assigned)) return { type: 'rerouted', agent: open };
  // After the rest, since a limited queue still moves, and must not hide a hold or a fallback.
  const slowed = paused ?? explainLimit(whole, queueOf(task));
  if (slowed) return { type: 'waiting', wait: slowed };
  const outdated =
    task.state_reason === 'no_runner' ||
    task.state_reason === 'paused' ||
    task.state_reason === 'daily_budget' ||
    isHoldReason(task.state_reason);
  return outdated ? { type: 'waiting', wait: {} } : undefined;
}

/** What a `pending` task needs, given the status of each dependency that still exists. */
export function reviewDependencies(
  task: Pick<TaskRecord, 'depends_on'>,
  statuses: ReadonlyMap<string, DependencyStatus>,
): TaskEvent {
  const unfinished = (task.depends_on ?? []).filter((id) => statuses.get(id) !== 'done');
  if (unfinished.length === 0) return { type: 'released' };
  const stopped = unfinished.filter((id) => statuses.get(id) !== 'working');
  const stuck = stopped.find((id) => statuses.get(id) !== 'awaiting_model') ?? stopped[0];
  if (!stuck) return { type: 'waiting', wait: { reason: 'dependency' } };
  const status = statuses.get(stuck);
  if (status === 'awaiting_model' || status === 'model_given_up') {
    const blocked = status === 'model_given_up';
    const next = blocked ? 'Re-summarize that one' : 'Wait until the model is asked again';
    const error = `It depends on task ${stuck}, whose done is a guess because the verdict model failed. ${next}, or pin it as done.`;
    return { type: 'waiting', wait: { reason: 'dependency', error, blocked } };
  }
  const error = status
    ? `It depends on task ${stuck}, which is ${status.replaceAll('_', ' ')}. Finish that one, or pin it as done.`
    : `It depends on task ${stuck}, which was deleted. Cancel this one, and create it again.`;
  return { type: 'waiting', wait: { reason: 'dependency', error, blocked: true } };
}

/** In order of preference. A fallback agent that already has the conversation goes first. */
function choicesOf({ agent, assigned, checkpoint, next_run }: Queued): AgentChoice[] {
  // `agent` and its fallbacks are the author's. A review and a merge have none.
  if (next_run) return [assigned];
  const listed = [{ type: agent.type, model: agent.model }, ...(agent.fallback ?? [])];
  return checkpoint?.conversation?.agent === assigned.type ? [assigned, ...listed] : listed;
}

/** For each runner that offers the type: the hold that stops it, if any. */
function holdsOn(choice: AgentChoice, { runners, holds }: Fleet): (FleetHold | undefined)[] {
  return runners
    .filter((runner) => runner.agents.includes(choice.type))
    .map(({ account }) => holds.find((hold) => hold.account === account && stops(hold, choice)));
}

function explainWait(task: Queued, choices: AgentChoice[], fleet: Fleet, whole: Fleet): Wait {
  const [hold] = choices
    .flatMap((choice) => holdsOn(choice, fleet))
    .filter((found) => found !== undefined)
    .toSorted((a, b) => a.until.localeCompare(b.until));
  if (!hold) {
    const { type } = task.next_run ? task.assigned : task.agent;
    const unfit = whole.runners.filter(({ agents }) => agents.includes(type));
    const [down] = unfit
      .filter((runner) => runner.problem && canServe(runner, task))
      .map(({ name, problem }) => `The runner ${name} has stood down. ${problem}`)
      .toSorted();
    if (down) return { reason: 'no_runner', error: down };
    if (unfit.some((runner) => runner.draining && canServe(runner, task))) {
      const error = `Every runner that could take it is draining. Resume one with \`debrief runners resume NAME\`, or start another.`;
      return { reason: 'no_runner', error };
    }
    if (unfit.length > 0)
      return { reason: 'no_runner', error: explainUnmetNeeds(task, type, unfit) };
    const error = `No live runner offers ${type}. Start one that has it on its PATH or in its agents file; \`debrief doctor\` shows what a machine offers.`;
    return { reason: 'no_runner', error };
  }
  const { reason, error, until } = hold;
  // A task is blocked once its own run has met the fault. Behind a long hold, such as a spending
  // cap until next month, no task gets to try, so all are blocked at once.
  const isStuck =
    task.run?.reason === reason || hold.long || (task.blocked && task.state_reason === reason);
  return { reason, error, held_until: until, blocked: isStuck && reason !== 'rate_limit' };
}
