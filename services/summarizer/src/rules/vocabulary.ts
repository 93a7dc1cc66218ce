// Families of words that the cues share. All are matched against a sentence's `words`.

export function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join('|'));
}

/** A sentence with one of these, or under a heading with one, speaks of nothing that is owed. */
export const NOT_OWED = anyOf(
  // An offer.
  /\bif you(?:'d| would)? (?:want|like|prefer|wish|need)|\bif (?:needed|desired|useful)|\boptional/,
  /\b(?:i can also|happy to|feel free|let me know if|when(?:ever)? you're ready)\b/,
  // Outside the task.
  /\bpre-?existing|\b(?:un|not )related|\b(?:out of|outside(?: the| this)?|beyond the) (?:scope|task)/,
  /\bnot (?:part of|asked|requested|in scope)|\b(?:as|since|because|per) your? |\bon purpose/,
  /\b(?:deliberately|intentionally|follow-?ups?|future|for later|separately)\b/,
  // How things were, or how to use the result.
  /\b(?:previously|no longer|used to|at first|initially|originally|had not)\b/,
  /^(?:the )?(?:problem|issue|(?:root )?cause|before)(?: was\b|:|$)/,
  /^(?:test plan|troubleshooting|(?:how )?to (?:test|use|verify|try))\b/,
  /^(?:if|when|whenever) (?:it|that|this|the|an?|any\w*|something|you (?:see|get|still|run))\b/,
);

/** The agent says that something is right now. */
export const SUCCESS = anyOf(
  /(?<!\bnot |\bnot been |\bno longer )\b(?:fixed|resolved|solved|done|finished|completed?|pass(?:es|ing)?|green|works|succeed(?:s|ed)|successful(?:ly)?|live|in place)\b/,
  /(?<!\b(?:for|right|by) )\bnow\b|\bno longer\b|✅/,
);

/** The agent says that it did something. */
export const REPORTS_WORK = anyOf(
  SUCCESS,
  /(?:^|\n|\bi (?:have |also )?|\b(?:is|are|been) )(?:(?!need)\w{2,}ed|made|built|wrote|written|ran|set|put|split)\b/,
  /(?:^|\n)here\b/,
);

/** Something is wrong, or stands in the way. */
export const TROUBLE = anyOf(
  /\b(?:cannot|could not|unable|will not|(?:does|do|did) not (?:work|help|exist|build|compile))\b/,
  /\b(?:fail(?:s|ed|ing)|denied|refus(?:es|ed)|reject(?:s|ed)|expired|broken|unavailable|unreachable)\b/,
);

/** Someone or something that neither the agent nor the user controls. */
export const OUTSIDER = anyOf(
  /\b(?:team|department|office|designer|dba|vendor|provider|supplier|partner|maintainers?|upstream|third.party|registrar)(?:'s)?\b/,
  /\b(?:(?:an|the|org\w*|code|repo\w*|account) (?:admin(?:istrator)?|owner)s?|legal|compliance|procurement|finance)\b/,
  /\b(?:their (?:side|end|support|queue|\w+ (?:is|has|says))|support (?:ticket|case|desk)|(?:a|their) ticket)\b/,
  /\b(?:outage|incident|maintenance|status page|freeze|quota|eta|propagat\w+|(?:business|working) days)\b/,
  /\b(?:i (?:have )?(?:filed|emailed|sent them|requested|asked|contacted)|\w+'s (?:review|approval|sign-off))\b/,
);

/** The person asked for an answer, not a change: what is wrong or missing is then a finding. */
const INQUIRY = anyOf(
  /^(?:please )?(?:what|why|how|where|which|who|is|are|does|did|explain|describe|summari[sz]e)\b/,
  /^(?:please |can you )?(?:review|audit|analy[sz]e|investigate|compare|list|read|look at|tell|show|check)\b/,
  /\b(?:do not|without) (?:implement|chang|edit|modify)|\b(?:write|draft|make|propose) an? (?:\w+ )?plan\b/,
);

export function asksForChange(request: string): boolean {
  return (
    !INQUIRY.test(request) ||
    /\b(?:and|then) (?:fix|add|implement|update|write|make)\b/.test(request)
  );
}

/** A request that needs no question mark. */
export const ASKS_FOR_INPUT = anyOf(
  /\bi (?:still |will |just |first |do )?need (?:you|an?|the|some|more|one|two|access|permission|to know)/,
  /\b(?:please|(?:can|could) you) (?:please )?(?:provide|clarify|specify|share|paste|send|grant|approve|choose|tell me|confirm (?:which|whether)|point me)/,
  /^(?:please |just )?(?:tell me|let me know) (?:which|how you(?:'d| would) like)\b[^;]*$/,
);

/** The plain words of something that is not so now, or is put off. Too common to trust alone. */
export const SHORTFALL = anyOf(
  /\b(?:cannot|will not|(?:is|are|has|have) not|(?:is|are) missing|pending|outstanding|until|unfortunately)\b/,
  /\b(?:for now|at the moment|so far|meanwhile|in the meantime|tomorrow|next (?:week|sprint|quarter))\b/,
  /\b(?:i will|i skipped|i did not (?:do|add|implement|write|update|fix)|the rest|(?:step|phase|part) (?:1|one))\b/,
);

/** Not having checked, changed or delivered something is a caveat, not work that is owed. */
export const CAVEAT = anyOf(
  /\b(?:not|cannot|nothing|able to|unable to)(?: \w+){0,2} (?:run|test(?:ed)?|verif\w+|tried|check(?:ed)?|confirm|exercise|view|see|think|promise|guarantee)\b/,
  /\b(?:not|nothing)(?: \w+){0,2} (?:touched|changed|modified|affected|needed|required|necessary|used|committed|pushed|merged|deployed|applied)\b/,
);
