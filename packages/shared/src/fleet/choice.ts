// An agent and model that a task may run on, and the holds that stand in its way.
import type { Hold } from './schema.ts';
import type { AgentChoice } from '../task/schema.ts';

/**
 * The name under which a model is held. Only the CLI knows that "opus" and no name at all may be
 * one model, so each name is held when a run meets the limit under it.
 */
export function modelName(model: string | undefined): string {
  return model ?? 'default';
}

export function isSameChoice(a: AgentChoice, b: AgentChoice): boolean {
  return a.type === b.type && modelName(a.model) === modelName(b.model);
}

export function stops({ agent, model }: Hold, choice: AgentChoice): boolean {
  return agent === choice.type && (model === undefined || model === modelName(choice.model));
}
