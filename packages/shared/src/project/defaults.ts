// How a project's defaults go under a task's own fields.
import { type AgentTypes, DEFAULT_AGENT } from '../fleet/agents.ts';
import { withoutCredentials } from '../task/repo.ts';
import type { AgentOverride } from '../task/requests.ts';
import type { Project } from './schema.ts';
import type { TaskDefaults, TaskRequest } from './unset.ts';

/** They mean the same to every agent, unlike a model's or a tool's name. */
const PORTABLE_OPTIONS = ['max_budget_usd', 'max_turns', 'system_prompt'] as const;

/** `agent`, `repo`, `review` and `metadata` are filled key by key. Others replace the default whole. */
export function withDefaults(
  own: TaskRequest,
  defaults: TaskDefaults,
  types: AgentTypes,
): TaskRequest {
  return {
    ...defaults,
    ...own,
    agent: own.agent ? agentOver(defaults.agent ?? {}, own.agent, types) : defaults.agent,
    repo: repoOver(defaults.repo, own),
    review: fill(defaults.review, own.review),
    metadata: fill(defaults.metadata, own.metadata),
  };
}

/** Another type of agent keeps only the portable options that it can honour. */
export function agentOver(
  base: AgentOverride,
  own: AgentOverride,
  types: AgentTypes,
): AgentOverride {
  if (!own.type || own.type === (base.type ?? DEFAULT_AGENT)) return { ...base, ...own };
  const honoured = types.get(own.type) ?? [];
  const kept = PORTABLE_OPTIONS.filter(
    (name) => base[name] !== undefined && honoured.includes(name),
  );
  return { ...Object.fromEntries(kept.map((name) => [name, base[name]])), ...own };
}

function repoOver(
  base: TaskDefaults['repo'],
  { repo, start_from }: TaskRequest,
): TaskRequest['repo'] {
  // A later step of a chain takes its repository from the first.
  if (start_from) return repo && fill(base && { url: base.url }, repo);
  if (!base || !repo?.url) return fill(base, repo);
  // The project's `push` and `target` are not meant for any other repository.
  if (withoutCredentials(repo.url) !== withoutCredentials(base.url)) return repo;
  const hasCredentials = repo.url !== withoutCredentials(repo.url);
  return { ...base, ...repo, url: hasCredentials ? repo.url : base.url };
}

function fill<Fields extends object>(base?: Fields, own?: Fields): Fields | undefined {
  return base && own ? { ...base, ...own } : (own ?? base);
}

/** As clients see it: no repository's URL has credentials. */
export function publicProject(project: Project): Project {
  const { defaults, schedules } = project;
  return {
    ...project,
    ...(defaults && { defaults: withPublicUrl(defaults) }),
    ...(schedules && {
      schedules: schedules.map((each) => ({ ...each, task: withPublicUrl(each.task) })),
    }),
  };
}

function withPublicUrl<Fields extends Pick<TaskRequest, 'repo'>>(fields: Fields): Fields {
  const { repo } = fields;
  return repo?.url ? { ...fields, repo: { ...repo, url: withoutCredentials(repo.url) } } : fields;
}
