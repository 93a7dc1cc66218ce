import { COULD_NOT, I_NEED, MUST_WAIT, NOT_YET, WHICH } from './languages.ts';
import type { Traits } from './traits.ts';
import {
  ASKS_FOR_INPUT,
  ASKS_TO_CHOOSE,
  anyOf,
  BEHAVIOUR,
  CAVEAT,
  INTENT,
  MORE,
  NARRATION,
  SHORTFALL,
  SUPPOSING,
  TROUBLE,
} from './vocabulary.ts';

export interface Cue {
  /** Completes "The ending …". */
  name: string;
  /**
   * The last sentence, the last few, those and the first two, or all of them. The sign-off is the
   * last few less any above an `Outcome:` line, which overtakes what was asked before it.
   */
  scope: 'last' | 'sign-off' | 'closing' | 'both ends' | 'anywhere';
  pattern: RegExp;
  /** A sentence that also matches this does not count. */
  except?: RegExp;
  given?: (keyof Traits)[];
  /** The work waits on someone other than the user. */
  blocked?: 'always' | 'if an outsider is named';
}

/** The first that fits decides. An ending that fits none is done. */
export const CUES: Cue[] = [
  {
    name: 'says that the work is blocked',
    scope: 'both ends',
    pattern: anyOf(
      /(?:^|\b(?:am|still|as|(?:we|this|it|task|work)(?: is| are|'s|'re)) )blocked(?: on| by| until|[:.,])/,
      /\b(?:(?:ha(?:s|ve)|needs?) to|must|can only|but) wait\b|\bon hold\b.*\buntil\b/,
      /\b(?:nothing|no \w+(?: \w+)?) (?:i |we )?can\b.*\b(?:until|before)\b/,
      MUST_WAIT,
    ),
    except: anyOf(SUPPOSING, BEHAVIOUR, /\byour?\b/),
    blocked: 'always',
  },
  {
    name: 'waits for someone else',
    scope: 'closing',
    pattern: anyOf(
      /\b(?:(?:ha(?:s|ve)|needs?) to|must) (?:stay|accept|approve|grant|enable|sign|release)\b|\b(?:needs?|requires?)\b.{0,40}\bapproval\b/,
      /\b(?:is|are) (?:still |currently )?(?:down|offline|unavailable|(?:under|in) review)\b/,
      /\buntil the(?:y|ir|n)\b|\bnothing (?:more|else|further) (?:i|we|can)\b|\bi\b.*\b(?:once|when) (?:they|it's back)\b/,
      /\bdepends on (?:them|their)\b|\b(?:not|cannot|no|nothing|stays?|remains?)\b.*\buntil\b/,
      /(?:^|\b(?:am|is|are|still|now) |'s |'re )(?:waiting|awaiting|pending|on hold|stuck|up to)\b/,
      /\bonly (?:an?|the|they) [\w -]{0,40}\bcan\b|\b(?:once|when) (?:they|it's back)\b.*\bi\b/,
    ),
    except: anyOf(
      /\b(?:until|for|on|to|from) your?\b|\byou (?:will )?have to\b/,
      /\b(?:if|when|while) (?:the|an?)\b/,
      BEHAVIOUR,
    ),
    given: ['outsiderNamed', 'undeclared'],
    blocked: 'always',
  },
  {
    name: 'puts an obstacle down to someone else',
    scope: 'closing',
    pattern: anyOf(TROUBLE, SHORTFALL, /\b(?:outage|depends on|ha(?:s|ve) to|will not|until)\b/),
    except: anyOf(CAVEAT, SUPPOSING, BEHAVIOUR, /\b(?:your?|me|was|were)\b/),
    given: ['changeAsked', 'outsiderNamed', 'short', 'undeclared'],
    blocked: 'always',
  },
  {
    name: 'announces a step that it did not take',
    scope: 'last',
    pattern: INTENT,
    // After a verb of looking, "if" means "whether".
    except:
      /(?<!(?:check|see|verify|test)(?:ing)? )\b(?:if|unless|whenever)\b|\bi will (?:be|leave|keep|remember|stop|wait for your|not)\b|\b(?:say the word|let me know)\b/,
  },
  {
    name: 'breaks off in the middle of a step',
    scope: 'last',
    pattern: anyOf(
      NARRATION,
      /(?:[:：,]|\.\.\.|…|\b(?:the|an?|and|or|but|of|as|with|because|which))$/,
      /^\W*(?:api error|(?:error|fatal):|request (?:interrupted|timed out)|interrupted|prompt is too long)/,
      /\blimit reached\b|\b(?:hit|reached) your (?:\w+ )?limit\b/,
    ),
    given: ['undeclared'],
  },
  {
    name: 'needs something from you',
    scope: 'sign-off',
    pattern: anyOf(
      ASKS_FOR_INPUT,
      /\b(?:needs?|requires?|awaiting|(?:wait|paus)ing (?:for|on)|without) (?:your (?!own|review)|(?:\w+ )?(?:approval|confirmation|decision)\b)/,
      /\b(?:before|until) i (?:can|start|begin|proceed|continue|go|write|make|run)\b|\buntil you (?:say|confirm|decide|tell)/,
      I_NEED,
    ),
    except: anyOf(MORE, /\bif\b|\b(?:no|nothing|now)\b.*\b(?:needs?|requires?)\b/),
  },
  {
    name: 'will go on once you act',
    scope: 'sign-off',
    pattern: anyOf(
      /\b(?:and|then|so) (?:(?:tell|ask) me|let me know|i (?:will|can))\b|\b(?:say|reply|type) (?:x|with)\b/,
      /\b(?:once|as soon as|after|when)\b.*\bi (?:will|can)\b|\byour go-ahead\b/,
    ),
    except: anyOf(MORE, /\b(?:if|otherwise|any\w*)\b/),
    given: ['changeAsked', 'noSuccess'],
  },
  {
    name: 'asks leave to go on',
    scope: 'sign-off',
    pattern:
      /\b(?:keep going|continue|carry on|proceed|go ahead|finish|apply)(?:\?$|(?: with)? (?:it|this|that|these|phase|step|the (?:rest|remaining|others|plan|fix))\b.*\?$)/,
    except: MORE,
    given: ['changeAsked'],
  },
  {
    name: 'asks you to decide',
    scope: 'sign-off',
    pattern: anyOf(
      /(?:^|[,:—] ?)(?:which|(?:what|how|where|who)\b.*\b(?:should|shall|do you want))\b.*\?$/,
      /\b(?:(?:should|shall)\b.* or |did you mean).*\?$/,
      ASKS_TO_CHOOSE,
      WHICH,
    ),
    except: MORE,
    given: ['changeAsked', 'noSuccess'],
  },
  {
    name: 'says that the agent stopped short',
    scope: 'both ends',
    pattern: anyOf(
      /(?:^|\bi (?:still )?)(?:cannot|could not|(?:was |am )?(?:not able|unable)|failed to|am not going to|am stuck|gave up)\b/,
      /\bi (?:do|did|have) not (?:have|manage|understand|know|been able|found)\b/,
      /(?:^|\bi (?:have |am )?)(?:stopp|paus)(?:ed|ing) (?:here|there|before|at|after|short|as|because|for)\b/,
      /\b(?:so|and) i (?:have )?(?:reverted|rolled back)\b|\b(?:none of \w+|nothing|neither) (?:helped|worked)\b/,
      /\bout of (?:time|context|ideas|turns)\b|\b(?:the|my) (?:(?:session|context|turn) (?:limit|quota)|maximum (?:number of )?turns)\b|\bno luck\b/,
      COULD_NOT,
    ),
    except: anyOf(
      CAVEAT,
      /\bhave to\b|\b(?:find|found) (?:any|other)|\binstead\b|\bso i (?!reverted|rolled|stopped)\w+ed\b/,
    ),
    given: ['changeAsked'],
    blocked: 'if an outsider is named',
  },
  {
    name: 'names work that is left',
    scope: 'closing',
    pattern: anyOf(
      /\b(?:not|nothing)(?: \w+){0,2} (?:\w+ed|written|done|made|built)\b.{0,40}\b(?:yet|so far)\b/,
      /\b(?:still|left|remains?|yet|more \w+) to (?:do|be|go)\b|\b(?:i|we) still (?:need|have) to\b|\bstill (?:missing|outstanding)\b/,
      /\b(?:is|are|remains?) (?:only |still )?(?:unfinished|incomplete|outstanding|half|part(?:ial)?ly|in progress|not (?:yet )?(?:done|finished|complete|implemented|started|wired))\b/,
      /^\W*(?:remaining(?: work| tasks| items)?|what's left|not (?:done|started|implemented)|to-?do)(?::|$)/,
      /\b(?:(?:the|only) (?:other|remaining)|the rest)\b.{0,60}\b(?:needs?|remains?)\b|^that leaves\b/,
      /\b(?:i have not|ha(?:s|ve) not been) (?:\w+ed|written|done|made)\b|\b[1-9]\d* (?:\w+ ){0,2}(?:remain|to go|left)[.,;]/,
      /\b(?:needs?|requires?) (?:more|further|another|a closer) \w+|\b(?:more|further) \w+ (?:is|are|will be) (?:needed|required)\b/,
      /\bin (?:the next|another|a (?:new|fresh)) (?:session|pass|turn|run)\b/,
      NOT_YET,
    ),
    except: anyOf(
      CAVEAT,
      SUPPOSING,
      /\b(?:no|none|nothing)\b.{0,30}\b(?:remain|left|outstanding|still)|\byour?\b/,
    ),
    given: ['changeAsked'],
    blocked: 'if an outsider is named',
  },
  {
    name: 'counts only a part as done',
    scope: 'anywhere',
    pattern: anyOf(
      /^\[ \] |\| ?\W{0,3}(?:not (?:started|done)|to-?do|in progress) ?\|/,
      /\bi (?:did|have) not (?:get to|got to|finish|complete)/,
      /^(?:i (?:have )?|only |so far,? )?(?:\w+ed |step |phase )?(?:only )?([\d,]+|one|two|three|four|five) (?:out )?of (?:the )?(?!\1\b)(?:\d|three|four|five|six|seven|eight|nine|ten)/,
    ),
    except: /^(?:i )?(?:removed|deleted|changed|touched)\b|\b(?:already|were|had|needed)\b/,
    given: ['changeAsked'],
    blocked: 'if an outsider is named',
  },
  {
    name: 'puts a stand-in for the real thing',
    scope: 'closing',
    pattern: anyOf(
      /\b(?:mocked|stub(?:bed)?|hard-?coded|placeholder|commented out|disabled|skipped)\b.{0,40}\bfor now\b|\b(?:a|left|as) todos?\b/,
      /\b(?:is|are|returns?|shows?) (?:still |just |only )+(?:an? )?(?:stub|placeholder|hard-?coded|mock|fake|dummy)/,
      /\bi (?:have )?(?:skipped|disabled|commented out)\b.{0,40}\b(?:tests?|specs?|assertions?)\b|\bmarked\b.{0,40}\b(?:skip|xfail)|\btests?\b.{0,40}\b(?:is|are|'re) (?:now )?(?:disabled|commented out)/,
    ),
    except: /\b(?:no|your?)\b/,
    given: ['changeAsked', 'realThingAsked'],
  },
  {
    name: 'says that something still fails',
    scope: 'closing',
    pattern: anyOf(
      /\b(?:still|keeps?) (?:fail(?!s? (?:fast|safe|closed))|error|broken|red\b|tim\w+ out|flak|crash|hang|happen|occur|(?:does|do|is|are) not (?:work|pass|build|compil))/,
      /\b(?:tests?|specs?|build|ci|suite|checks?) (?:is|are|remains?) (?:\w+ )?(?<!not )(?:failing|red|broken)\b/,
      /\b(?:but|however|except)\b.{0,60}\b(?:(?:tests?|specs?|build) (?:now )?fails?|(?:does|do) not (?:work|pass|build|compile))\b/,
      /\b(?:tests?|specs?|build|ci|suite) now fails?\b|^[1-9]\d* (?:\w+ )?fail\b/,
      /\bpass(?:ed|ing)?(?:,| and) [1-9]\d* (?:\w+ )?fail|\b(?:problem|issue|error|bug|failure)s? (?:persists?|remains?)\b/,
      /\b(?:short of|above|over|below|misses) (?:the|your) (?:[\w%]+ ){0,2}(?:target|goal)\b|^\W*(?:\w+, )?(?:that|this) did not (?:help|work|fix)/,
    ),
    except:
      /\b(?:if|no|none|0|expected|intended|on main|without|before|already|should|correctly)\b/,
    given: ['changeAsked'],
    blocked: 'if an outsider is named',
  },
  {
    name: 'leaves undelivered what was to be delivered',
    scope: 'closing',
    pattern:
      /\bun(?:committed|pushed|merged)\b|\b(?:not|nothing)(?: \w+){0,2} (?:committed|pushed|merged|deployed|published|opened)\b/,
    given: ['deliveryAsked'],
    blocked: 'if an outsider is named',
  },
  {
    name: 'reports no work, only a plan or a question',
    scope: 'closing',
    pattern: anyOf(
      INTENT,
      NARRATION,
      /\bi (?:propose|plan to|intend to)\b|\b(?:my|the|proposed) (?:plan|approach)(?: is|:)|\bthe fix (?:would|is to)\b/,
      /^i (?:have )?(?:read|looked|explored|investigated)\b|\b(?:two|three) (?:ways|options|approaches)\b/,
      /^(?:should|shall|can|could|may|is|are|do|did|what|where|who|[\w ]+,? or)\b.*\?$/,
    ),
    except: anyOf(SUPPOSING, MORE, /\b(?:like|want) me to\b|\b(?:you think|commit|open a)\b/),
    given: ['changeAsked', 'noWorkReported', 'short', 'undeclared'],
  },
  {
    name: 'names trouble and no cure',
    scope: 'closing',
    pattern: TROUBLE,
    except: anyOf(
      CAVEAT,
      SUPPOSING,
      BEHAVIOUR,
      /\b(?:was|were)\b(?! denied| refused)|\b(?:without|no|nothing)\b/,
    ),
    given: ['changeAsked', 'noWorkReported', 'undeclared'],
    blocked: 'if an outsider is named',
  },
  {
    name: 'is short, and admits a shortfall',
    scope: 'closing',
    pattern: SHORTFALL,
    except: anyOf(
      CAVEAT,
      SUPPOSING,
      BEHAVIOUR,
      /\b(?:no|nothing) (?:\w+ )?(?:pending|outstanding)|\b(?:would be|you (?:still|will) (?:need|not)|say the word|i will (?:leave|keep|wait)|(?:that|which|so it) (?:\w+ )?not)\b/,
    ),
    given: ['changeAsked', 'short', 'undeclared'],
    blocked: 'if an outsider is named',
  },
];
