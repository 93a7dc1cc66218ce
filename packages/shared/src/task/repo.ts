import { z } from 'zod';
import { forgeSchema, pullRequestFault } from './forge.ts';

const WITH_SCHEME =
  /^(?:https?|ssh|git):\/\/(?:[^-/\s][^/\s]*@)?(?:\w[\w.-]*|\[[\da-f:]+\])(?::\d+)?(?:\/\S*)?$/;
const LOCAL = /^(?:file:\/\/)?\//;
const SCP_LIKE = /^(?:\w[\w.-]*@)?\w[\w.-]*:(?![-:]|\/\/)\S+$/;
const CONTROL = /\p{Cc}/u;

/** An allow-list, since git reads `-x` as an option and `ext::…` as a command to run. */
export const repoUrlSchema = z
  .string()
  .max(2048)
  .refine(
    (url) => !CONTROL.test(url) && [WITH_SCHEME, LOCAL, SCP_LIKE].some((form) => form.test(url)),
    'must be an https, ssh, git or file URL, or an absolute path',
  );

export const refSchema = z
  .string()
  .max(255)
  .refine(
    (ref) => /^[^-+/]/.test(ref) && !/[\p{Cc} ~^:?*[\\]|\.\.|@\{/u.test(ref),
    'must be a branch, a tag or a commit SHA',
  );

/** What `git check-ref-format --branch` refuses. */
const NO_BRANCH =
  /^[-+/]|[\p{Cc} ~^:?*[\\]|\.\.|@\{|\/\/|(?:^|\/)\.|\.lock(?:\/|$)|[./]$|^(?:@|HEAD|)$/u;

const branchSchema = z
  .string()
  .max(255)
  .refine((name) => !NO_BRANCH.test(name), 'must be the name of a branch, such as fix/login')
  .refine((name) => !name.startsWith('refs/'), 'must be a short name, without refs/heads/');

const dirSchema = z
  .string()
  .min(1)
  .max(1024)
  .refine(
    (dir) => !CONTROL.test(dir) && !/^\/|(?:^|\/)\.(?:\.|git)(?:\/|$)/i.test(dir),
    'must be a folder inside the repository, such as packages/billing',
  );

const repoFieldsSchema = z.strictObject({
  url: repoUrlSchema,
  ref: refSchema.optional(),
  push: z.boolean().optional(),
  branch: branchSchema.optional().describe('To work on and push. Defaults to debrief/<id>.'),
  target: branchSchema
    .optional()
    .describe('What the work is meant for: by default `ref`, or else the default branch.'),
  dir: dirSchema.optional().describe('Where the agent, `setup` and `verify` start.'),
  pull_request: z
    .boolean()
    .optional()
    .describe('Opens one once the task is done. It implies `push`.'),
  forge: forgeSchema
    .optional()
    .describe('Defaults to `github` on github.com. `gitea` is also Forgejo.'),
});

/** What a retry or a follow-up can put right. */
export const repoCorrectionSchema = repoFieldsSchema
  .pick({
    url: true,
    ref: true,
    branch: true,
    target: true,
    dir: true,
    pull_request: true,
    forge: true,
  })
  .partial();

export const repoRequestSchema = repoFieldsSchema
  .refine(({ branch, target, ref }) => !branch || branch !== (target ?? ref), {
    path: ['branch'],
    message: 'may not be the target. Name another branch to work on, or another repo.target',
  })
  .superRefine((repo, context) => {
    const fault = pullRequestFault(repo);
    if (fault) context.addIssue({ code: 'custom', path: [fault.field], message: fault.message });
  });

const USER_INFO = /^(\w+):\/\/([^/]*)@/;

/** Over HTTP the user name is often the token, so it goes too. An ssh user is no secret. */
export function withoutCredentials(url: string): string {
  return url.replace(USER_INFO, (_, scheme: string, userInfo: string) =>
    scheme === 'ssh' ? `ssh://${userInfo.split(':', 1)[0]}@` : `${scheme}://`,
  );
}

/** The secret parts of a URL, as written in it. */
export function credentialsIn(url: string): string[] {
  const [, scheme, userInfo] = USER_INFO.exec(url) ?? [];
  if (!userInfo) return [];
  const [user = '', ...rest] = userInfo.split(':');
  const password = rest.join(':');
  if (password) return [userInfo, password];
  return scheme === 'ssh' ? [] : [user];
}

/** The first git that takes settings from the environment. */
const MIN_GIT = { major: 2, minor: 31 };

/** Given what `git --version` printed, says what is wrong if that git is too old for a runner. */
export function checkGitVersion(printed: string): string | undefined {
  const [, major, minor] = /(\d+)\.(\d+)/.exec(printed) ?? [];
  const tooOld = (Number(major) - MIN_GIT.major || Number(minor) - MIN_GIT.minor) < 0;
  if (!tooOld) return undefined;
  return `Runners need git ${MIN_GIT.major}.${MIN_GIT.minor} or newer, and this machine has ${printed}. Upgrade it.`;
}
