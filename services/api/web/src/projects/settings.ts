// The fields of a project's form. Each is named by its path in the project, as the API's errors are.

export interface Setting {
  path: string;
  label: string;
  hint?: string;
  /** `rest` is YAML, and holds whatever lies under its path that no other setting has. */
  kind: 'line' | 'text' | 'number' | 'dollars' | 'words' | 'lines' | 'switch' | 'rest';
  /** What a switch stores when it is on, if not `true`. Settings under its path show only then. */
  on?: object;
}

const DAILY_BUDGET = 'No run starts once those of the last 24 hours have cost this much.';

export const SECTIONS: Record<string, Setting[]> = {
  Workspace: [
    {
      path: 'defaults.repo.url',
      label: 'Repository',
      kind: 'line',
      hint: 'A URL, or a path on the runners.',
    },
    {
      path: 'defaults.repo.target',
      label: 'Target branch',
      kind: 'line',
      hint: "By default, the repository's own.",
    },
    {
      path: 'defaults.setup',
      label: 'Setup',
      kind: 'text',
      hint: 'Runs before the agent, such as npm ci.',
    },
    {
      path: 'defaults.repo.dir',
      label: 'Folder',
      kind: 'line',
      hint: 'Where work starts, if not at the top.',
    },
    { path: 'defaults.repo.push', label: 'Push each branch', kind: 'switch' },
    { path: 'defaults.repo.pull_request', label: 'Open pull requests', kind: 'switch' },
  ],
  Agent: [
    { path: 'defaults.agent.type', label: 'Agent type', kind: 'line', hint: 'By default, claude.' },
    {
      path: 'defaults.agent.model',
      label: 'Model',
      kind: 'line',
      hint: "By default, the agent's own.",
    },
  ],
  Proof: [
    {
      path: 'defaults.verify',
      label: 'Verify',
      kind: 'text',
      hint: 'Work is done only if this passes, such as npm test.',
    },
    {
      path: 'defaults.protect',
      label: 'Protected paths',
      kind: 'lines',
      hint: 'One glob a line, such as test/**.',
    },
    {
      path: 'defaults.verify_retries',
      label: 'Verify retries',
      kind: 'number',
      hint: 'How often a failed check goes back to the agent.',
    },
    {
      path: 'defaults.nudges',
      label: 'Nudges',
      kind: 'number',
      hint: 'How often unfinished work goes back before you are asked.',
    },
    { path: 'defaults.auto_merge', label: 'Merge proven work automatically', kind: 'switch' },
    {
      path: 'defaults.review',
      label: 'Have a second agent review the work',
      kind: 'switch',
      on: {},
    },
    {
      path: 'defaults.review.type',
      label: 'Reviewer',
      kind: 'line',
      hint: "By default, the task's own agent.",
    },
    { path: 'defaults.review.model', label: "Reviewer's model", kind: 'line' },
    {
      path: 'defaults.review.instructions',
      label: "Reviewer's instructions",
      kind: 'text',
      hint: 'What else it should check.',
    },
    {
      path: 'defaults.review.rounds',
      label: 'Review rounds',
      kind: 'number',
      hint: 'How often findings go back. By default, 2.',
    },
  ],
  Access: [
    { path: 'defaults.sandbox', label: 'Run in a sandbox, which members need', kind: 'switch' },
    {
      path: 'defaults.sandbox.allow_hosts',
      label: 'Allowed hosts',
      kind: 'words',
      hint: 'Such as example.org, *.example.org.',
    },
    {
      path: 'secrets',
      label: 'Secrets',
      kind: 'words',
      hint: "Names of runners' variables, never their values.",
    },
    {
      path: 'trust_repo_config',
      label: "Load the repository's hooks and MCP servers",
      kind: 'switch',
    },
  ],
  Limits: [
    { path: 'daily_budget_usd', label: 'Daily budget (USD)', kind: 'dollars', hint: DAILY_BUDGET },
    { path: 'defaults.agent.max_budget_usd', label: 'Budget of a task (USD)', kind: 'dollars' },
    {
      path: 'max_running',
      label: 'Runs at once',
      kind: 'number',
      hint: 'Leaves slots for other projects.',
    },
    {
      path: 'defaults.needs',
      label: 'Runner labels',
      kind: 'words',
      hint: 'Labels that its runner must have.',
    },
  ],
  More: [
    {
      path: 'defaults',
      label: 'Other defaults',
      kind: 'rest',
      hint: 'Any other fields of a task, in YAML, such as priority: high.',
    },
  ],
};

export const PROJECT_SETTINGS = Object.values(SECTIONS).flat();

export const SCHEDULE_SETTINGS: Setting[] = [
  { path: 'name', label: 'Schedule name', kind: 'line' },
  {
    path: 'cron',
    label: 'Cron',
    kind: 'line',
    hint: 'Such as 0 3 * * 1-5, for 03:00 on weekdays.',
  },
  { path: 'task.instructions', label: 'Instructions', kind: 'text' },
  {
    path: 'timezone',
    label: 'Time zone',
    kind: 'line',
    hint: 'Such as Europe/Berlin. By default, UTC.',
  },
  { path: 'task', label: 'Other fields', kind: 'rest', hint: 'Of its task, in YAML.' },
];
