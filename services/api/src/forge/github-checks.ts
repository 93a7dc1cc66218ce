// GitHub keeps two kinds of check apart: commit statuses, and the check runs of Apps and Actions.
import { z } from 'zod';
import { joinLines, stateOfStatus, textSchema } from './common.ts';
import type { Check } from './forge.ts';
import { type ForgeHttp, hasStatus } from './http.ts';

const PASSING = ['success', 'neutral', 'skipped'];

const statusesSchema = z
  .object({
    statuses: z.array(
      z.object({
        context: z.string(),
        state: z.string(),
        description: textSchema,
        target_url: textSchema,
      }),
    ),
  })
  .transform(({ statuses }) => statuses);

const runSchema = z.object({
  id: z.number(),
  name: textSchema,
  conclusion: z.string().nullish(),
  html_url: textSchema,
  app: z.object({ id: z.number() }).nullish(),
  check_suite: z.object({ id: z.number() }).nullish(),
  output: z
    .object({
      title: textSchema,
      summary: textSchema,
      text: textSchema,
      annotations_count: z.int().optional(),
    })
    .optional(),
});
type Run = z.infer<typeof runSchema>;

const annotationsSchema = z.array(
  z.object({ path: z.string(), start_line: z.int(), message: textSchema }),
);

export async function listChecks(http: ForgeHttp, sha: string): Promise<Check[]> {
  // The combined `state` is no use: with no statuses it reads "pending", though every run passed.
  const statuses = await http.all(`/commits/${sha}/status`, statusesSchema);
  const checks: Check[] = statuses.map(({ context, state, description, target_url }) => ({
    name: context,
    state: stateOfStatus(state),
    said: joinLines(description, target_url),
  }));
  for (const run of newestAttempts(await listRuns(http, sha))) {
    const { name, conclusion } = run;
    if (!conclusion) checks.push({ name, state: 'pending' });
    else if (PASSING.includes(conclusion)) checks.push({ name, state: 'passed' });
    else checks.push({ name, state: 'failed', said: await readFailure(http, run) });
  }
  return checks;
}

/** A fine-grained token cannot read check runs, but it can read those of Actions as workflow runs. */
async function listRuns(http: ForgeHttp, sha: string): Promise<Run[]> {
  const runs = z.array(runSchema);
  try {
    const schema = z.object({ check_runs: runs }).transform((reply) => reply.check_runs);
    return await http.all(`/commits/${sha}/check-runs`, schema);
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    const schema = z.object({ workflow_runs: runs }).transform((reply) => reply.workflow_runs);
    return http.all('/actions/runs', schema, { head_sha: sha });
  }
}

/**
 * Two workflows can each have a job named "test", and one's pass must not hide the other's failure.
 * Only a cancelled run gives way to a newer one of another suite: that is what replaced it.
 */
function newestAttempts(runs: Run[]): Run[] {
  const replaces = (newer: Run, run: Run): boolean =>
    newer.id > run.id &&
    newer.name === run.name &&
    newer.app?.id === run.app?.id &&
    (newer.check_suite?.id === run.check_suite?.id || run.conclusion === 'cancelled');
  return runs.filter((run) => !runs.some((newer) => replaces(newer, run)));
}

async function readFailure(http: ForgeHttp, run: Run): Promise<string> {
  const { id, conclusion, output, html_url } = run;
  const annotations = output?.annotations_count
    ? await http.get(`/check-runs/${id}/annotations`, annotationsSchema)
    : [];
  return joinLines(
    output?.title || conclusion,
    output?.summary,
    output?.text,
    ...annotations.map(({ path, start_line, message }) => `${path}:${start_line}: ${message}`),
    html_url,
  );
}
