// What a member may ask for. The rest of a task decides what runs on the runners, so it is an admin's.
import { type AgentTypes, DEFAULT_AGENT } from '@debrief/shared/fleet';
import { agentOver, type Project } from '@debrief/shared/project';
import type { AgentOverride } from '@debrief/shared/client';
import { cutText, type TaskRecord } from '@debrief/shared/task';
import { isFields } from '@debrief/transcript';
import { invalid, ProblemError } from '../http/problem.ts';

const NAME_BYTES = 200;

export const AGENT_CHOICE = ['agent.type', 'agent.model'];

/** `allowed` lists paths such as `tags` and `agent.type`. A field that is added later is closed. */
export function requireOnlyFields(body: unknown, allowed: readonly string[]): void {
  const field = findOtherField(body, allowed, '');
  if (field === undefined) return;
  const message = `is not a field that a member may give. Those are: ${allowed.join(', ') || 'none'}`;
  throw invalid([{ field: cutText(field, NAME_BYTES, '…'), message }], 'forbidden');
}

function findOtherField(
  value: unknown,
  allowed: readonly string[],
  prefix: string,
): string | undefined {
  // Anything but an object is left to the route's schema, which refuses it.
  if (!isFields(value)) return undefined;
  for (const key of Object.keys(value)) {
    const path = prefix + key;
    if (allowed.includes(path)) continue;
    const partlyAllowed = allowed.some((name) => name.startsWith(`${path}.`));
    const other = partlyAllowed ? findOtherField(value[key], allowed, `${path}.`) : path;
    if (other !== undefined) return other;
  }
  return undefined;
}

/** Outside a sandbox, whoever writes an agent's instructions has a shell on the runner. */
export function requireSandbox({ sandbox }: TaskRecord): void {
  if (sandbox) return;
  throw new ProblemError(
    'forbidden',
    "A member can create and steer only sandboxed tasks. Ask an admin to do it, or to set `sandbox` in the project's defaults.",
  );
}

/**
 * A change of type would drop the task's budget, so it is carried over. An agent that can keep
 * neither to that nor to the project's daily budget is refused.
 */
export function keepingBudget(
  base: AgentOverride,
  choice: AgentOverride,
  types: AgentTypes,
  project: Project | undefined,
): AgentOverride {
  const agent = agentOver(base, choice, types);
  const { type = '' } = choice;
  const budget = base.max_budget_usd ?? project?.daily_budget_usd;
  const isUncapped = types.get(type)?.includes('max_budget_usd') === false;
  if (budget === undefined || !isUncapped || type === (base.type ?? DEFAULT_AGENT)) return agent;
  const message = `${type} takes no limit on its cost, so it cannot keep to the budget of $${budget}. Choose another agent`;
  throw invalid([{ field: 'agent.type', message }], 'forbidden');
}
