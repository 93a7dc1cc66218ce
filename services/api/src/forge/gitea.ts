// Gitea, and Forgejo, which has the same API.
import { z } from 'zod';
import {
  changeSchema,
  commentSchema,
  commonMethods,
  joinLines,
  listCommits,
  loginSchema,
  pullSchema,
  reviewSchema,
  stateOfStatus,
  textSchema,
  toRemark,
  toRemarks,
} from './common.ts';
import type { Check, Forge, MergeReply, Remark } from './forge.ts';
import { type Dialect, type ForgeHttp, hasStatus } from './http.ts';

export const GITEA: Dialect = {
  headers: { accept: 'application/json' },
  pageSize: { limit: 50 },
  permissions: 'the scopes write:repository and write:issue',
};

const pullsSchema = z.array(pullSchema);
const reviewsSchema = z.array(
  reviewSchema.extend({ dismissed: z.boolean(), official: z.boolean(), comments_count: z.int() }),
);
const linesSchema = z.array(
  commentSchema.extend({ path: z.string(), position: z.int(), original_position: z.int() }),
);
const statusesSchema = z.array(
  z.object({
    id: z.number(),
    context: z.string(),
    status: z.string(),
    description: textSchema,
    target_url: textSchema,
  }),
);

const teamsSchema = z.array(z.object({ units_map: z.record(z.string(), z.string()).nullish() }));

const WRITING = ['write', 'admin', 'owner'];

export function gitea(http: ForgeHttp): Forge {
  const common = commonMethods(http);
  return {
    ...common,

    // Gitea sends no ETag, and runs git for each pull request that it lists. As issues, they can be
    // asked for by time, and cost it one query.
    async changedSince(time) {
      const query = { type: 'pulls', state: 'all', since: new Date(time).toISOString() };
      const changed = await http.all('/issues', z.array(changeSchema), query);
      return new Map(changed.map(({ number, updated_at }) => [number, updated_at]));
    },

    async find({ branch, target }) {
      const open = await http.all('/pulls', pullsSchema, { state: 'open' });
      const latest = { state: 'closed', sort: 'recentupdate', ...GITEA.pageSize };
      const closed = await http.get('/pulls', pullsSchema, latest);
      return [...open, ...closed].filter(
        (pull) => pull.branch === branch && pull.target === target,
      );
    },

    // `head` follows the branch even after the merge, so it cannot tell.
    includes: async ({ number }, sha) => (await listCommits(http, number)).includes(sha),

    remarks: (number) => listRemarks(http, number),

    canWrite: (login, number) => canWrite(http, login, number),

    checks: (sha) => listChecks(http, sha),

    async tipOf(branch) {
      const schema = z.object({ commit: z.object({ id: z.string() }) });
      return (await http.get('/branches/{branch}', schema, { branch })).commit.id;
    },

    async merge(number, { method, head, title, body }) {
      try {
        await http.send(`POST /pulls/${number}/merge`, z.unknown(), {
          Do: method,
          head_commit_id: head,
          MergeTitleField: title,
          MergeMessageField: body,
        });
      } catch (error) {
        if (!hasStatus(error, 405, 409)) throw error;
        return readRefusal(error.said);
      }
      const { merged_as: sha } = await common.get(number);
      return sha ? { result: 'merged', sha } : { result: 'busy' };
    },
  };
}

/**
 * Only an admin may ask for another user's permission. Whoever can write can be assigned, but so can
 * a team that only reads. Where there is one, the proof is a review that Gitea counts as official.
 */
async function canWrite(http: ForgeHttp, login: string, number: number): Promise<boolean> {
  if (!(await http.get('/assignees', z.array(loginSchema))).includes(login)) return false;
  // A repository that a person owns has no teams, which Gitea says with a 405.
  const teams = await http.get('/teams', teamsSchema).catch((error: unknown) => {
    if (hasStatus(error, 405)) return [];
    throw error;
  });
  if (teams.every(({ units_map }) => WRITING.includes(units_map?.['repo.code'] ?? ''))) return true;

  const reviews = await http.all(`/pulls/${number}/reviews`, reviewsSchema);
  return reviews.some(
    ({ user, official, state }) => user === login && official && state !== 'REQUEST_REVIEW',
  );
}

async function listRemarks(http: ForgeHttp, number: number): Promise<Remark[]> {
  // Neither list of comments is paged.
  const comments = await http.get(`/issues/${number}/comments`, z.array(commentSchema));
  const remarks = comments.map((comment) => toRemark('comment', comment));
  const reviews = await http.all(`/pulls/${number}/reviews`, reviewsSchema);
  // Gitea dismisses a person's request for changes when they send another, though both still hold.
  const objectors = reviews
    .filter(({ state, dismissed }) => state === 'REQUEST_CHANGES' && !dismissed)
    .map(({ user }) => user);
  for (const review of reviews) {
    if (review.state === 'PENDING' || (review.dismissed && !objectors.includes(review.user)))
      continue;
    const path = `/pulls/${number}/reviews/${review.id}/comments`;
    const found = review.comments_count > 0 ? await http.get(path, linesSchema) : [];
    const lines = found.map((comment) => ({
      ...toRemark('line', comment),
      path: comment.path,
      line: comment.position || comment.original_position,
    }));
    remarks.push(...toRemarks(review, lines, review.state === 'REQUEST_CHANGES'));
  }
  return remarks;
}

/** The combined status reads only its first page, so this takes each check's newest from the list. */
async function listChecks(http: ForgeHttp, sha: string): Promise<Check[]> {
  const statuses = await http.all(`/commits/${sha}/statuses`, statusesSchema);
  const newest = new Map(statuses.toSorted((a, b) => a.id - b.id).map((one) => [one.context, one]));
  return [...newest.values()].map(({ context, status, description, target_url }) => ({
    name: context,
    state: stateOfStatus(status),
    said: joinLines(description, target_url),
  }));
}

/** Gitea tells its refusals apart only in words. */
function readRefusal(said: string): MergeReply {
  if (/try again later|already merged/i.test(said)) return { result: 'busy' };
  if (/out of date|is behind/i.test(said)) return { result: 'moved' };
  if (/status checks/i.test(said)) return { result: 'needs_checks', said };
  const awaitsPerson = /approvals|requested changes|review requests/i.test(said);
  return { result: awaitsPerson ? 'needs_approval' : 'refused', said };
}
