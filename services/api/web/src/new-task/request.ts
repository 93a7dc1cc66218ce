import type { CreateTask } from '@debrief/shared/client';
import { prioritySchema } from '@debrief/shared/task';

/** Controls are named as the API names its fields. What is left blank is left out. */
export function toRequest(form: FormData): CreateTask {
  const raw = (name: string): string => {
    const value = form.get(name);
    return typeof value === 'string' ? value : '';
  };
  const text = (name: string): string | undefined => raw(name).trim() || undefined;
  const number = (name: string): number | undefined =>
    text(name) ? Number(text(name)) : undefined;
  const list = (name: string): string[] | undefined =>
    text(name)
      ?.split(',')
      .map((item) => item.trim())
      .filter(Boolean);

  const repo = {
    url: text('repo.url') ?? '',
    ref: text('repo.ref'),
    push: form.has('repo.push') || undefined,
  };
  return {
    instructions: raw('instructions'),
    name: text('name'),
    tags: list('tags'),
    agent: {
      type: text('agent.type'),
      model: text('agent.model'),
      max_turns: number('agent.max_turns'),
      max_budget_usd: number('agent.max_budget_usd'),
      allowed_tools: list('agent.allowed_tools'),
      system_prompt: text('agent.system_prompt'),
      fallback: list('agent.fallback')?.map((type) => ({ type })),
    },
    repo: Object.values(repo).some(Boolean) ? repo : undefined,
    setup: text('setup'),
    verify: text('verify'),
    verify_retries: number('verify_retries'),
    priority: prioritySchema.parse(text('priority')),
    timeout_seconds: number('timeout_seconds'),
    max_attempts: number('max_attempts'),
    depends_on: list('depends_on'),
    start_from: text('start_from'),
  };
}
