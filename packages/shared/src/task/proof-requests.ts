// The fields of a new task that say how its work is proven.
import { z } from 'zod';
import { agentTypeSchema } from '../fleet/agents.ts';
import { LIMITS } from './limits.ts';
import { plain } from './text.ts';

export const DEFAULT_REVIEW_ROUNDS = 2;
/** Each `{a,b}` multiplies the patterns that a glob stands for. */
const MAX_BRACES = 4;

/** A glob that could never match would protect nothing, and nobody would notice. */
const GLOB_FAULTS: [(glob: string) => boolean, string][] = [
  [(glob) => /^\s|\s$|\p{Cc}/u.test(glob), 'has white space around it, or a control character'],
  [(glob) => glob.startsWith('!'), 'cannot be negated. List only what is protected'],
  [(glob) => /\\(?![*?[\]{}])/.test(glob), 'must use / between folders, as in test/**'],
  [
    (glob) => /^~?\/|\/\/|(?:^|\/)\.\.(?:\/|$)/.test(glob),
    "must be relative to the repository's top, as in test/**",
  ],
  [(glob) => isUnbalanced(glob), 'has a [ or { that is empty or not closed, or the reverse'],
  [(glob) => /[?*+@!]\(|\{[^}]*\.\./.test(glob), 'may use only *, **, ?, [abc] and {a,b}'],
  [(glob) => glob.split('{').length > MAX_BRACES + 1, `has over ${MAX_BRACES} {…}. Split it`],
];

function isUnbalanced(glob: string): boolean {
  return /[[\]{}]/.test(
    glob
      .replace(/\\./g, '_')
      .replace(/\[[^[\]/]+\]/g, '_')
      .replace(/\{[^{}]+\}/g, '_'),
  );
}

const globSchema = plain(256).superRefine((glob, context) => {
  const [, message] = GLOB_FAULTS.find(([applies]) => applies(glob)) ?? [];
  if (message) context.addIssue({ code: 'custom', message });
});

const reviewRequestSchema = z.strictObject({
  type: agentTypeSchema.optional().describe("Defaults to the task's own agent type."),
  model: plain(512)
    .refine((value) => !value.startsWith('-'), 'must not start with a dash')
    .optional(),
  instructions: plain(LIMITS.message).optional().describe('What else the reviewer should check.'),
  rounds: z
    .int()
    .min(0)
    .max(20)
    .optional()
    .describe(`How often findings go back to the author. Defaults to ${DEFAULT_REVIEW_ROUNDS}.`),
});

export const proofFields = {
  nudges: z
    .int()
    .min(0)
    .max(20)
    .optional()
    .describe('How often the agent is sent back before a person is troubled. Defaults to 0.'),
  protect: z.array(globSchema).max(100).optional().describe('Globs of paths that may not change.'),
  review: reviewRequestSchema.optional(),
};
