// What the form shows, given what was typed. Only what it shows is ever sent.
import type { AgentInfo, Project, Role } from '@debrief/shared/client';
import { agentOptionSchema, DEFAULT_AGENT } from '@debrief/shared/fleet';
import { MEMBER_TASK_FIELDS, withDefaults } from '@debrief/shared/project';
import { createTaskSchema } from '@debrief/shared/task';
import { AGENT, FIELDS, type FormField } from './fields.ts';
import { ON } from './notations.ts';
import { type Texts, toTexts } from './request.ts';

export interface Setting {
  role: Role | undefined;
  agents: AgentInfo[];
  project: Project | undefined;
}

export interface FormView {
  /** The chosen agent's type. */
  type: string;
  fields: FormField[];
  /** What each field comes to if it is left alone. */
  defaults: Texts;
  /** What was typed into `fields`, but for a checkbox or a menu that is back at its default. */
  given: Texts;
  /** The fields that the chosen agent cannot honour. */
  unsupported: string[];
  /** What to know of the chosen agent. */
  warning?: string;
}

const DEBRIEF_DEFAULTS = { ...createTaskSchema.parse({ instructions: '-' }), instructions: '' };

export function viewOf(typed: Texts, setting: Setting): FormView {
  const { role, agents } = setting;
  const allowed = FIELDS.filter(
    ({ name }) => role === 'admin' || MEMBER_TASK_FIELDS.includes(name),
  );
  const type = typed[AGENT.name] ?? usualType(setting);
  const defaults = defaultsOf(setting, type, role === 'admin' ? typed : {});
  const fields = allowed.filter(({ under }) => !under || (typed[under] ?? defaults[under]) === ON);

  const isGiven = (field: FormField): boolean =>
    Boolean(typed[field.name]?.trim()) &&
    !(isChosen(field) && typed[field.name] === defaults[field.name]);
  const given = fields.filter(isGiven).map(({ name }) => [name, typed[name]]);

  const agent = agents.find((known) => known.type === type);
  const lacking = agentOptionSchema.options.filter(
    (name) => agent && !agent.options.includes(name),
  );
  return {
    type,
    fields,
    defaults,
    given: Object.fromEntries(given) as Texts,
    unsupported: lacking.map((option) => `agent.${option}`),
    warning: agent && warnOf(agent, setting),
  };
}

/** A checkbox or a menu cannot be left blank. */
function isChosen(field: FormField): boolean {
  return field === AGENT || field.control === 'checkbox' || Array.isArray(field.control);
}

/** Another agent or repository than the project's does not get all of its defaults. */
function defaultsOf(setting: Setting, type: string, typed: Texts): Texts {
  const url = typed['repo.url']?.trim();
  const own = {
    instructions: '',
    agent: { type },
    repo: url ? { url } : undefined,
    start_from: typed.start_from?.trim(),
  };
  const types = new Map(setting.agents.map((agent) => [agent.type, agent.options]));
  const filled = withDefaults(own, setting.project?.defaults ?? {}, types);
  return { ...toTexts({ ...DEBRIEF_DEFAULTS, ...filled }), [AGENT.name]: usualType(setting) };
}

/** The project's, or else one that a runner offers. */
function usualType({ agents, project }: Setting): string {
  const { agent } = project?.defaults ?? {};
  if (agent) return agent.type ?? DEFAULT_AGENT;
  const offered = agents.filter(({ runners }) => runners > 0).map(({ type }) => type);
  if (offered.length === 0 || offered.includes(DEFAULT_AGENT)) return DEFAULT_AGENT;
  return offered.find((type) => type !== 'demo') ?? 'demo';
}

function warnOf({ type, options, runners }: AgentInfo, { project }: Setting): string | undefined {
  const budget = project?.defaults?.agent?.max_budget_usd ?? project?.daily_budget_usd;
  if (budget !== undefined && !options.includes('max_budget_usd')) {
    return `${type} reports no cost, so it cannot keep to the project's budget of $${budget}.`;
  }
  return runners === 0 ? `No runner offers ${type} now, so the task will wait.` : undefined;
}
