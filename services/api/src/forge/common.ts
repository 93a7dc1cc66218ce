// Gitea copied much of GitHub's API. These are the parts in which the two still agree.
import { z } from 'zod';
import type { Check, Forge, PullRequest, Remark } from './forge.ts';
import { ForgeError, type ForgeHttp } from './http.ts';

export const textSchema = z
  .string()
  .nullish()
  .transform((text) => text ?? '');

const instantSchema = z.iso.datetime({ offset: true }).transform(Date.parse);

/** A deleted account has no login. */
export const loginSchema = z
  .object({ login: z.string() })
  .nullish()
  .transform((user) => user?.login ?? '');

export const changeSchema = z.object({ number: z.int(), updated_at: instantSchema });

export const pullSchema = z
  .object({
    number: z.int(),
    html_url: z.url({ protocol: /^https?$/ }),
    body: textSchema,
    state: z.enum(['open', 'closed']),
    merged: z.boolean().optional(),
    merged_at: z.string().nullish(),
    merge_commit_sha: z.string().nullish(),
    head: z.object({ ref: z.string(), sha: z.string() }),
    base: z.object({ ref: z.string() }),
  })
  .transform(({ number, html_url, body, head, base, ...pull }): PullRequest => {
    const merged = pull.merged ?? Boolean(pull.merged_at);
    return {
      number,
      url: html_url,
      body,
      state: merged ? 'merged' : pull.state,
      branch: head.ref,
      target: base.ref,
      head: head.sha,
      // Until it is merged, GitHub names a trial merge here.
      merged_as: (merged && pull.merge_commit_sha) || undefined,
    };
  });

export const commentSchema = z.object({
  id: z.number(),
  user: loginSchema,
  body: textSchema,
  created_at: instantSchema,
});

export const reviewSchema = z.object({
  id: z.number(),
  user: loginSchema,
  body: textSchema,
  state: z.string(),
  submitted_at: instantSchema.nullish(),
});

/** Comments, line comments and reviews are numbered apart, so `kind` is part of the id. */
export function toRemark(kind: string, comment: z.infer<typeof commentSchema>): Remark {
  const { id, user, body, created_at } = comment;
  return { id: `${kind}-${id}`, author: user, at: created_at, body };
}

/** A review, and then each of its line comments. */
export function toRemarks(
  review: z.infer<typeof reviewSchema>,
  lines: Remark[],
  requestsChanges: boolean,
): Remark[] {
  const remark = toRemark('review', { ...review, created_at: review.submitted_at ?? 0 });
  // Someone else's reply in one of the review's threads is no part of the review.
  const own = lines.filter(({ author }) => author === remark.author);
  return [{ ...remark, lines: own, requestsChanges }, ...lines];
}

export function stateOfStatus(status: string): Check['state'] {
  if (status === 'pending') return 'pending';
  return status === 'failure' || status === 'error' ? 'failed' : 'passed';
}

export function joinLines(...lines: (string | null | undefined)[]): string {
  return lines.filter(Boolean).join('\n');
}

export async function listCommits(http: ForgeHttp, number: number): Promise<string[]> {
  const commits = z.array(z.object({ sha: z.string() }).transform(({ sha }) => sha));
  return http.all(`/pulls/${number}/commits`, commits);
}

export function commonMethods(
  http: ForgeHttp,
): Pick<Forge, 'now' | 'open' | 'get' | 'update' | 'comment'> {
  return {
    now: () => http.now,
    async open({ branch, target }, text) {
      try {
        const pull = { head: branch, base: target, ...text };
        return (await http.send('POST /pulls', pullSchema, pull)).data;
      } catch (error) {
        if (error instanceof ForgeError && /already exists/i.test(error.said)) return undefined;
        throw error;
      }
    },
    get: (number) => http.get(`/pulls/${number}`, pullSchema),
    async update(number, change) {
      await http.send(`PATCH /pulls/${number}`, z.unknown(), change);
    },
    async comment(number, body) {
      await http.send(`POST /issues/${number}/comments`, z.unknown(), { body });
    },
  };
}
