// Own-command agents that run the bash script in a task's instructions. The script sees the whole
// prompt as $PROMPT, and the part that follows the script as $REST.
const RUN_SCRIPT =
  'PROMPT=$(cat); s=${PROMPT#*<script>}; REST=${s#*</script>}; eval "${s%%</script>*}"';
const command = ['bash', '-c', RUN_SCRIPT];

export const SHELL_AGENTS = {
  shell: { command, format: 'text' },
  'shell-claude': { command, format: 'claude' },
  'shell-codex': { command, format: 'codex' },
};

/** The fields of a task whose agent runs `script`. */
export function shellTask(script: string, type: keyof typeof SHELL_AGENTS = 'shell') {
  return { name: 'A scripted task', instructions: `<script>${script}</script>`, agent: { type } };
}

/** A command that prints `text` and a newline. */
export function print(text: string): string {
  return `printf '%s\\n' '${text.replaceAll("'", `'\\''`)}'`;
}

export function finalMessage(summary = 'Did the work.'): string {
  return `Outcome: finished\n## Summary\n${summary}`;
}

/** A command that ends a `shell` run as finished. */
export function finish(summary?: string): string {
  return print(finalMessage(summary));
}

/** A command that asks a question and exits. */
export function ask(question: string, options: string[] = []): string {
  return `${print(JSON.stringify({ question, options }))} > "$DEBRIEF_QUESTION_FILE"; exit 0`;
}

/** A script that runs the first command in run 1, the second in run 2, and the last from then on. */
export function byRun(...commands: string[]): string {
  const cases = commands.map(
    (line, i) => `${i === commands.length - 1 ? '*' : i + 1}) ${line}\n;;`,
  );
  return `case $DEBRIEF_RUN in\n${cases.join('\n')}\nesac`;
}

/** A command that waits until the test creates `path`. */
export function waitForFile(path: string): string {
  return `until [ -e '${path}' ]; do sleep 0.2; done`;
}

/** A command that prints these records as JSON Lines. */
export function printRecords(...records: object[]): string {
  return print(records.map((record) => JSON.stringify(record)).join('\n'));
}

/** Records of Claude's stream-json, for `shell-claude`. */
export const claudeRecord = {
  text: (text: string) => ({
    type: 'assistant',
    message: { role: 'assistant', content: [{ type: 'text', text }] },
    parent_tool_use_id: null,
  }),
  result: (fields: object = {}) => ({
    type: 'result',
    subtype: 'success',
    is_error: false,
    result: '',
    ...fields,
  }),
};
