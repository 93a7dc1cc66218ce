// GitHub, GitHub Enterprise Cloud and GitHub Enterprise Server.
import { z } from 'zod';
import {
  changeSchema,
  commentSchema,
  commonMethods,
  listCommits,
  pullSchema,
  reviewSchema,
  toRemark,
  toRemarks,
} from './common.ts';
import type { Forge, MergeOrder, MergeReply, Remark } from './forge.ts';
import { listChecks } from './github-checks.ts';
import { type Dialect, type ForgeHttp, hasStatus } from './http.ts';

export const GITHUB: Dialect = {
  // Later versions leave out `merge_commit_sha`.
  headers: { accept: 'application/vnd.github+json', 'x-github-api-version': '2022-11-28' },
  pageSize: { per_page: 100 },
  permissions:
    'the scope repo or, if it is fine-grained, write on Contents and Pull requests and read on Commit statuses and Actions',
};

const linesSchema = z.array(
  commentSchema.extend({
    pull_request_review_id: z.number().nullish(),
    path: z.string(),
    line: z.int().nullish(),
    original_line: z.int().nullish(),
  }),
);

export function github(http: ForgeHttp, owner: string): Forge {
  let etag: string | undefined;
  return {
    ...commonMethods(http),

    // A 304 does not count against the rate limit.
    async changedSince(time) {
      const query = { state: 'all', sort: 'updated', direction: 'desc' };
      const condition = etag ? { 'if-none-match': etag } : {};
      const changed = new Map<number, number>();
      const etags: (string | number | undefined)[] = [];
      try {
        for await (const page of http.pages('/pulls', z.array(changeSchema), query, condition)) {
          etags.push(page.headers.etag);
          for (const { number, updated_at } of page.data) changed.set(number, updated_at);
          if (page.data.some(({ updated_at }) => updated_at < time)) break;
        }
        // Only now: if a later page had failed, a 304 for the first would hide it for good.
        etag = etags[0]?.toString();
      } catch (error) {
        if (!hasStatus(error, 304)) throw error;
      }
      return changed;
    },

    find: ({ branch, target }) =>
      http.all('/pulls', z.array(pullSchema), {
        head: `${owner}:${branch}`,
        base: target,
        state: 'all',
      }),

    includes: async ({ number, head }, sha) =>
      head === sha || (await listCommits(http, number)).includes(sha),

    remarks: (number) => listRemarks(http, number),

    // `author_association` cannot tell: a MEMBER may be read-only, and a private one shows as less.
    async canWrite(login) {
      try {
        const schema = z.object({ permission: z.string() });
        const { permission } = await http.get('/collaborators/{login}/permission', schema, {
          login,
        });
        return permission === 'admin' || permission === 'write';
      } catch (error) {
        if (hasStatus(error, 404)) return false;
        throw error;
      }
    },

    checks: (sha) => listChecks(http, sha),

    async tipOf(branch) {
      const schema = z.object({ commit: z.object({ sha: z.string() }) });
      return (await http.get('/branches/{branch}', schema, { branch })).commit.sha;
    },

    merge: (number, order) => merge(http, number, order),
  };
}

async function listRemarks(http: ForgeHttp, number: number): Promise<Remark[]> {
  const comments = await http.all(`/issues/${number}/comments`, z.array(commentSchema));
  // Reviews first: one that is submitted between the two reads would otherwise lack its lines.
  const reviews = await http.all(`/pulls/${number}/reviews`, z.array(reviewSchema));
  const lines = await http.all(`/pulls/${number}/comments`, linesSchema);

  const linesOf = (review: number | undefined): Remark[] =>
    lines
      .filter((comment) => (comment.pull_request_review_id ?? undefined) === review)
      .map((comment) => ({
        ...toRemark('line', comment),
        path: comment.path,
        line: comment.line ?? comment.original_line ?? undefined,
      }));
  return [
    ...comments.map((comment) => toRemark('comment', comment)),
    ...linesOf(undefined),
    ...reviews.flatMap((review) => {
      if (review.state === 'PENDING' || review.state === 'DISMISSED') return [];
      return toRemarks(review, linesOf(review.id), review.state === 'CHANGES_REQUESTED');
    }),
  ];
}

async function merge(http: ForgeHttp, number: number, order: MergeOrder): Promise<MergeReply> {
  try {
    const { data } = await http.send(`PUT /pulls/${number}/merge`, z.object({ sha: z.string() }), {
      sha: order.head,
      merge_method: order.method,
      commit_title: order.title,
      commit_message: order.body,
    });
    return { result: 'merged', sha: data.sha };
  } catch (error) {
    if (hasStatus(error, 409)) return { result: 'moved' };
    if (!hasStatus(error, 405)) throw error;
    const reply = readRefusal(error.said);
    return reply.result === 'queued' ? enqueue(http, number, order.head) : reply;
  }
}

/** GitHub gives a 405 for all of these, and may list several rules in one message. */
function readRefusal(said: string): MergeReply {
  if (/branch was modified|out of date|not up to date/i.test(said)) return { result: 'moved' };
  if (/review|approv|conversation/i.test(said)) return { result: 'needs_approval', said };
  if (/status check/i.test(said)) return { result: 'needs_checks', said };
  if (/merge queue/i.test(said)) return { result: 'queued' };
  if (/not mergeable|already in progress/i.test(said)) return { result: 'busy' };
  return { result: 'refused', said };
}

/** Asking again for one that is in the queue changes nothing. */
async function enqueue(http: ForgeHttp, number: number, sha: string): Promise<MergeReply> {
  try {
    const body = { sha, merge_action: 'merge_queue' };
    await http.send(`PUT /pulls/${number}/merge-async`, z.unknown(), body);
  } catch (error) {
    // A 409 says that an earlier request is still pending.
    if (!hasStatus(error, 409)) throw error;
  }
  return { result: 'queued' };
}
