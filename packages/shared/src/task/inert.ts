// A forge acts on what it reads: "@ana" notifies her, and "fixes #12" closes that issue once the
// text reaches the default branch. A space of no width, which nobody sees, stops both.
const BREAK = '\u200b';

/** What a forge looks for. The break goes after each match. */
const TRIGGERS = [
  /@(?=\S)/,
  // An issue, or on Gitea a pull request: #12, owner/repo#12, !12, GH-12.
  /(?:#|!|\bGH-)(?=[\\*_`~[]*\d)/,
  // An issue can be named by its URL, which must stay a link, so this breaks the word before it.
  /\b(?:clo|fi|resol|reo)(?=(?:se[sd]?|x(?:e[sd])?|ves?|ved|pen(?:s|ed)?)[\W_]+(?:https?:|www\.))/,
  // Any of those can be spelled with entities (&#64;), or be split by a tag or an HTML comment.
  /&(?=#|\w+;)/,
  /<(?=[!/a-z])/,
];

const TRIGGER = new RegExp(TRIGGERS.map(({ source }) => source).join('|'), 'gi');

/** An agent's text, made safe for a pull request, a comment or a commit's message. */
export function inert(text: string): string {
  return text.replaceAll('\0', ' ').replace(TRIGGER, `$&${BREAK}`);
}
