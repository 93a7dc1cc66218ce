// The form's fields. Their controls, the request and a copy of a task are all made from this table.
import { forgeSchema, prioritySchema } from '@debrief/shared/task';
import * as notations from './notations.ts';

export interface FormField {
  /** Its path in the API's request. */
  name: string;
  label: string;
  notation: notations.Notation;
  /** By default, one line. A list gives the choices of a menu. */
  control?: 'lines' | 'checkbox' | 'time' | readonly string[];
  /** Shown in the empty control, unless the field has a default. */
  placeholder?: string;
  hint?: string;
  /** The checkbox without which it is neither shown nor sent. */
  under?: string;
}

type Details = Omit<FormField, 'name' | 'label' | 'notation'>;

function field(
  name: string,
  label: string,
  notation: notations.Notation,
  details: Details = {},
): FormField {
  return { name, label, notation, ...details };
}

function checkbox(name: string, label: string, hint?: string): FormField {
  return field(name, label, notations.flag, { control: 'checkbox', hint });
}

export const INSTRUCTIONS = field('instructions', 'Instructions', notations.verbatim, {
  control: 'lines',
  placeholder:
    'What should the agent do, and how will it know that it is finished? You can paste or drop files here.',
});

/** Its choices are the agents that the fleet knows. */
export const AGENT = field('agent.type', 'Agent', notations.plain);

/** In view when there is no project to supply them. */
export const BASICS = [
  AGENT,
  field('agent.model', 'Model', notations.plain, { placeholder: "The agent's default" }),
  field('repo.url', 'Repository', notations.plain, {
    placeholder: 'None: an empty folder',
    hint: 'A URL, or a path on the runner.',
  }),
  field('repo.ref', 'Ref', notations.plain, { hint: 'A branch, tag or commit to start from.' }),
  field('name', 'Name', notations.plain, { placeholder: 'The first line of the instructions' }),
  field('tags', 'Tags', notations.list, { placeholder: 'Separated by commas' }),
  field('verify', 'Verify command', notations.plain, {
    control: 'lines',
    hint: 'Such as npm test. It runs after the agent, and if it fails, the task is not done.',
  }),
];

export const GROUPS: Record<string, FormField[]> = {
  'Agent settings': [
    field('agent.max_budget_usd', 'Budget in USD', notations.dollars, { placeholder: 'No limit' }),
    field('agent.max_turns', 'Max turns', notations.whole, { placeholder: 'No limit' }),
    field('agent.fallback', 'Fallback', notations.agentChoices, {
      hint: 'Agents to use at a rate limit, as type or type:model, separated by commas.',
    }),
    field('agent.allowed_tools', 'Allowed tools', notations.list, { hint: 'Separated by commas.' }),
    field('agent.system_prompt', 'System prompt', notations.plain, { control: 'lines' }),
  ],
  Proof: [
    field('setup', 'Setup command', notations.plain, {
      control: 'lines',
      hint: 'Such as npm ci. It runs before the agent.',
    }),
    field('verify_retries', 'Retries after a failed check', notations.whole),
    field('nudges', 'Nudges', notations.whole, {
      placeholder: '0',
      hint: 'How often unfinished work goes back to the agent before it comes to you.',
    }),
    field('protect', 'Protected paths', notations.list, {
      hint: 'Globs that may not change, such as test/**, separated by commas.',
    }),
    field('result_schema', 'Result schema', notations.json, {
      control: 'lines',
      hint: "A JSON Schema that the agent's result must fit.",
    }),
    field('review', 'Have a second agent review the work', notations.presence, {
      control: 'checkbox',
    }),
    field('review.type', 'Reviewer', notations.plain, {
      under: 'review',
      placeholder: 'The same agent',
    }),
    field('review.model', "Reviewer's model", notations.plain, { under: 'review' }),
    field('review.rounds', 'Review rounds', notations.whole, { under: 'review', placeholder: '2' }),
    field('review.instructions', 'What else to review', notations.plain, {
      under: 'review',
      control: 'lines',
    }),
  ],
  'Branch and merge': [
    field('repo.branch', 'Branch', notations.plain, { placeholder: 'debrief/<id>' }),
    field('repo.target', 'Target branch', notations.plain, {
      placeholder: 'The ref, or the default branch',
    }),
    field('repo.dir', 'Folder', notations.plain, { placeholder: "The repository's top" }),
    field('repo.forge', 'Forge', notations.plain, { control: ['', ...forgeSchema.options] }),
    checkbox('repo.push', "Push the task's branch when a run ends"),
    checkbox('repo.pull_request', 'Open a pull request when it is done'),
    checkbox('auto_merge', 'Merge it once it is done with proof', 'It needs a verify command.'),
  ],
  'When and where': [
    field('priority', 'Priority', notations.plain, { control: prioritySchema.options }),
    field('not_before', 'Not before', notations.localTime, { control: 'time' }),
    field('timeout_seconds', 'Timeout', notations.duration, {
      hint: 'For one run, such as 45m or 2h. A bare number is seconds.',
    }),
    field('max_attempts', 'Max attempts', notations.whole),
    field('depends_on', 'Depends on', notations.list, {
      placeholder: 'Task ids, separated by commas',
    }),
    field('start_from', 'Start from', notations.plain, { placeholder: 'A task id' }),
    field('needs', 'Runner labels', notations.list, { placeholder: 'Separated by commas' }),
    checkbox('sandbox', 'Run it in a sandbox'),
    field('sandbox.allow_hosts', 'Allowed hosts', notations.list, {
      under: 'sandbox',
      hint: "Besides the agent's model, such as example.org or *.example.org.",
    }),
  ],
  'For your own tools': [
    field('metadata', 'Metadata', notations.pairs, {
      control: 'lines',
      hint: 'One key=value on each line.',
    }),
  ],
};

export const FIELDS = [INSTRUCTIONS, ...BASICS, ...Object.values(GROUPS).flat()];
