// Families of words that the cues share. All are matched against a sentence's `words`.

export function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join('|'));
}

/** Something that the person may take or leave. */
export const OFFER = anyOf(
  /\bif you(?:'d| would)? (?:want|like|prefer|wish|need)|\bif (?:needed|desired|useful)/,
  /\b(?:optional(?:ly)?|you (?:may|might) want|in case you|i can also|happy to|feel free|let me know if|when(?:ever)? you're ready)\b/,
);

/** Outside the task, in the past, or advice. Nothing under such a heading is owed either. */
export const ASIDE = anyOf(
  /\b(?:pre-?existing|unrelated|not (?:related|part of|asked|requested)|(?:of|outside|beyond|in)(?: the)? scope)\b/,
  /\b(?:deliberately|i noticed|intentionally|on purpose|(?:as|since|because|per) your?)\b/,
  /\b(?:follow-?ups?|future|later|separately|caveats?|limitations?)\b/,
  /\b(?:previously|no longer|used to|at first|initially|originally|had not)\b/,
  /^(?:the )?(?:problem|issue|(?:root )?cause|before)(?: was\b|:|$)/,
  /^(?:test plan|troubleshooting|(?:how )?to (?:test|use|verify|try))\b/,
);

/** What would happen, as against what did. */
export const SUPPOSING = /\b(?:if|unless|when(?:ever)?|while)\b/;

/** How the program behaves, in prose or in a table, as against how the work stands. */
export const BEHAVIOUR =
  /^\||\b(?<!\b(?:for|right|by) )now \w+s\b|\b(?:users?|callers?|visitors?) (?:can(?:not)?|sees?|gets?|must)\b/;

/** A question or a request with one of these is about more work, not this work. */
export const MORE =
  /\b(?:also|too|as well|else|next|leave|as (?:it )?is|enough|fine|help|say (?:the word|so))\b/;

/** Not having checked, changed or delivered something is a caveat, not work that is owed. */
export const CAVEAT = anyOf(
  /\b(?:not|cannot|nothing|unable)(?: \w+){0,3} (?:run|test(?:ed)?|verif\w+|tried|triggered|check(?:ed)?|confirm(?:ed)?|seen?|think|promise)\b/,
  /\b(?:not|nothing)(?: \w+){0,2} (?:touched|changed|modified|affected|needed|required|used|committed|pushed|tagged|merged|deployed|applied)\b/,
);

/** The agent says that something is right now, and neither denies nor supposes it. */
export const SUCCESS = anyOf(
  /\b(?<!\b(?:not|once|when|if|until)\b[^,\n]{0,20})(?:fixed|(?:re)?solved|done|finished|completed?|pass(?:e[sd]|ing)?|green|works|succe\w+|live|in place)\b/,
  /(?<=\w )(?<!\b(?:for|right|by) )now\b|\bno longer\b|✅/,
);

/** The agent says that it did something. */
export const REPORTS_WORK = anyOf(
  SUCCESS,
  /(?:^|\n|\bi (?:have |also )?|(?<!\b(?:no|not|nothing)\b.{0,20})\b(?:is|are|been) )(?:(?!need|look|explor|investigat|review|den|reject|refus)\w{2,}ed|made|built|wrote|written|ran|set|put|split)\b/,
  /(?:^|\n)here\b(?!.*\b(?:plan|propos\w+|approach|options)\b)/,
);

/** The agent says that it is about to act: "Let me…", "I'll…", "I'm going to…". */
export const INTENT = anyOf(
  /\blet me (?!know)/,
  /(?:^|[,;:—-] ?|\b(?:now|so|first|next|then) )(?:let's|(?:i|we) (?:will|need to|am (?:now )?\w+ing))\b/,
);

/** A caption for the next action, with no finite verb: "Fixing the imports.", "Now the tests." */
export const NARRATION = anyOf(
  /^(?:now |next,? )?(?!\w*thing)[\w-]+ing (?:the|an?|it|this|that|with|for|on|to|x|.*\bnow\W?$)\b(?!.*\b(?:is|are|was|has|will|would|should|can|your?|(?:now|still) \w+s|\w+[^s]s (?:the|an?|it|them|x|no|about))\b)/,
  /^(?:now|next),? (?:the|for|on|up)\b(?!.*(?:\b(?:are|will|can|your?)\b|\ws (?!(?:and|for|in|of) )\w))/,
  /\b(?:is|are|comes?) next\b|^next (?:up )?is\b/,
);

/** A request that needs no question mark. */
export const ASKS_FOR_INPUT = anyOf(
  /\bi (?:\w+ )?need (?:you|an?|the|some|more|one|two|access|permission|to know)/,
  /\b(?:please|(?:can|could) you) (?:provide|clarify|specify|share|paste|send|grant|approve|choose|(?:tell|point|give) me|confirm (?:which|whether|that you))/,
  /^(?:send|give|point) me\b/,
);

/** Which of several ways to go, with no question mark. */
export const ASKS_TO_CHOOSE =
  /^(?:please |just )?(?:tell me|let me know) (?:which|how you(?:'d| would) like)\b[^;]*$/;

/** Something is wrong, or stands in the way. */
export const TROUBLE = anyOf(
  /\b(?:cannot|could not|unable|(?:does|do|did) not (?:work|help|exist|build|compile))\b/,
  /\b(?:fail(?:s|ed|ing)(?! fast)|errored|denied|refus(?:es|ed)|reject(?:s|ed)|expired|broken|crashes|unavailable|unreachable|rate.limited)\b/,
);

/** The plain words of something that is not so now, or is put off. Too common to trust alone. */
export const SHORTFALL = anyOf(
  /\b(?:will not|(?:is|are|has|have) not|(?:is|are) (?:still )?missing|still (?:needs?|missing|open)|pending|outstanding|unfortunately)\b/,
  /\b(?:unknown|unclear|not sure|h[eo]ld(?:ing)? off|rolled back)\b|\b(?:will|no|not|nothing|cannot|stays?)\b.*\buntil (?!you)/,
  /\b(?:no(?:t|thing)?\b.*\byet|for now|at the moment|so far|meanwhile|in the meantime|tomorrow|next (?:week|sprint|quarter|session))\b/,
  /\b(?:i (?:will|skipped|did not (?:do|add|implement|write|update|fix))|the rest|(?:step|phase|part) (?:1|one))\b/,
  /\b(?:but|so)\b.*\b(?:cannot|will not)\b/,
  /\b(?:but|however|except)\b.*\b(?:fails?|failing|crashes|breaks|still|nothing|(?:does|do) not)\b/,
  /^(?:most of|almost|nearly)\b|\b(?:partly|partially|partway|halfway|half (?:is|of)|groundwork|first (?:batch|phase|step)|known issue)\b/,
);

/** Someone or something that neither the agent nor the user controls. */
export const OUTSIDER = anyOf(
  /\b(?:teams?|department|office|designer|dba|vendor|provider|registrar|supplier|partner|maintainers?|upstream|third.party|some(?:one|body) else|colleague)\b/,
  /\b(?:(?:an|the|org\w*|code|repo\w*|account) (?:admin(?:istrator)?|owner)s?|legal|compliance|procurement|finance|marketing|ops)\b/,
  /\b(?:their (?:side|end|support|queue|\w+ (?:is|has|says))|they (?:have not|say|said|approve|expect)|(?:a|their) ticket|support (?:ticket|case|desk)|\w+'s (?:review|approval|sign-off))\b/,
  /\b(?:outage|incident|maintenance|status page|freeze|(?<!session |usage )quota|eta|propagat\w+|50[234]|resets (?:at|on|in))\b/,
  /\b(?:(?:business|working|(?:takes|another)(?: \w+){1,2}) days|(?:on|until) (?:mon|tues|wednes|thurs|fri)day|next (?:week|sprint|month|quarter))\b/,
  /\bi (?:have )?(?:filed|emailed|pinged|sent them|requested|asked|contacted)\b/,
);
