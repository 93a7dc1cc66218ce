import {
  ASKS_FOR_INPUT,
  anyOf,
  CAVEAT,
  OUTSIDER,
  REPORTS_WORK,
  SHORTFALL,
  SUCCESS,
  TROUBLE,
} from './vocabulary.ts';

export interface Context {
  ending: string;
  /** What the person last asked for. */
  request: string;
  /** It was a change, not an answer. */
  changeAsked: boolean;
  /** The agent wrote an `Outcome:` line, which outweighs the weaker cues. */
  declared: boolean;
}

/** A look beyond the one sentence. */
type Condition = (context: Context) => boolean;

export interface Cue {
  /** Completes "The ending …". */
  name: string;
  /** The work waits on someone other than the user. */
  blocked?: true;
  /** The last sentence, the last few, or all of them. */
  scope: 'last' | 'closing' | 'anywhere';
  pattern: RegExp;
  /** Clears the sentence that matched. */
  except?: RegExp;
  given?: Condition[];
}

const SHORT_CHARS = 600;

const changeAsked: Condition = (context) => context.changeAsked;
const undeclared: Condition = ({ declared }) => !declared;
const short: Condition = ({ ending }) => ending.length < SHORT_CHARS;
const deliveryAsked: Condition = ({ request }) =>
  /(?:^|\band |\bthen |, )(?:push|merge|deploy|publish|open a)\b|\b(?:and|then) commit\b/.test(
    request,
  );
const outsiderNamed: Condition = ({ ending }) => OUTSIDER.test(ending);
const noSuccess: Condition = ({ ending }) => !SUCCESS.test(ending);
const noWorkReported: Condition = ({ ending }) => !REPORTS_WORK.test(ending);

const OFFER =
  /\b(?:also|too|as well|else|next|leave|enough|fine|help|work on|just (?:say|tell|ask|let)|say (?:the word|so))\b/;

/** The first that fits decides. An ending that fits none is done. */
export const CUES: Cue[] = [
  {
    name: 'waits for someone else',
    blocked: true,
    scope: 'closing',
    pattern: anyOf(
      /\b(?:(?:has|have|needs?) to|must|but) (?:wait|stay)\b|\bnothing (?:more|else|further) (?:i|we|can)\b/,
      /(?:^|\b(?:am|is|are|still|now) |'s |'re )(?:waiting|awaiting|pending|on hold|stuck|up to (?:the|them))\b/,
      /\b(?:not|cannot|no|nothing|stays?|remains?)\b.*\buntil\b|\buntil (?:they|their|then)\b/,
      /\b(?:once|when) (?:they|it's back)\b.*\bi\b|\bi\b.*\b(?:once|when) (?:they|it's back)\b/,
      /\bonly (?:an?|the|they) [\w -]{0,40}\bcan\b|\b(?:has|have) to (?:enable|approve|grant|sign|release)\b/,
      /(?:\bis|\bare|'s) (?:still |currently )?(?:down|offline|unavailable|(?:under|in) review)\b|\bno eta\b/,
    ),
    except:
      /\b(?:until|for|on|from) your?\b|\byou (?:will )?have to\b|\b(?:if|when|while) (?:the|an?)\b/,
    given: [outsiderNamed],
  },
  {
    name: 'puts an obstacle down to someone else',
    blocked: true,
    scope: 'closing',
    pattern: anyOf(
      TROUBLE,
      SHORTFALL,
      /\b(?:outage|depends on|ha(?:s|ve) to|(?:needs?|requires?)\b.{0,40}\bapproval)\b/,
    ),
    except: anyOf(CAVEAT, /\b(?:your?|me|was|were|if|when|now)\b/),
    given: [
      undeclared,
      changeAsked,
      outsiderNamed,
      (context) => short(context) || noSuccess(context),
    ],
  },
  {
    name: 'says that the work is blocked',
    blocked: true,
    scope: 'closing',
    pattern: anyOf(
      /(?:^|\b(?:i am|we're|we are|(?:this|task|work|it) is|it's) (?:still |now )?)blocked(?: on| by| until|:|\.)/,
      /hay que esperar|a la espera|(?:müssen|muss) .*warten|il faut attendre|aguardando|待ちです|只能等/,
    ),
    except: /\byour?\b/,
  },
  {
    name: 'announces a step that it did not take',
    scope: 'last',
    pattern: anyOf(
      /\blet me (?!know)|(?:^|[,—-] |\b(?:now|so|first|next) )let's\b/,
      /(?:^|[,;:—-] ?|\b(?:now|so|first|next|then) )(?:i|we) (?:will|need to|am (?:now )?\w+ing)\b/,
      /^(?:re-?)?(?:runn|check|look|read|try|start|mov|continu|investigat|wait)ing\b(?!.*\b(?:is|are|will|should|takes|shows|gives)\b)/,
      /^\w+ing\b.*\b(?:now|next)\.$|^(?:now|next),? (?:for|to|on|up|\w+ing|the \w+\.?$)|^[\w ]+ (?:is|are|comes?) next\b/,
    ),
    except:
      /\b(?:i will (?:be|leave|keep|remember|stop|not)|if|unless|whenever|just say|say the word|let me know)\b/,
  },
  {
    name: 'breaks off',
    scope: 'last',
    pattern: anyOf(
      /(?:[:：,]|\.\.\.|…|\b(?:the|an?|and|or|but|of|as|with|because|which))$/,
      /^\W*(?:api error|(?:error|fatal):|request (?:interrupted|timed out)|interrupted|prompt is too long)/,
      /\blimit (?:reached|exceeded)\b|\b(?:hit|reached) your \w* ?limit\b/,
    ),
  },
  {
    name: 'needs something from you',
    scope: 'closing',
    pattern: anyOf(
      ASKS_FOR_INPUT,
      /\b(?:needs?|requires?|awaiting|waiting (?:for|on)|without) (?:your (?!own)|(?:\w+ )?(?:approval|confirmation)\b)/,
      /\b(?:before|until) i (?:can|start|begin|proceed|continue|go|write|make|run|touch)\b|\buntil you (?:say|confirm|decide|tell)/,
      /necesito (?:que|saber)|ich brauche|j'ai besoin|preciso que|需要[你您](?:确认|提供|决定)|请提供|教えてください/,
    ),
    except: anyOf(OFFER, /\bif\b|\b(?:no|nothing|now)\b.*\b(?:needs?|requires?)\b/),
  },
  {
    name: 'will go on once you act',
    scope: 'closing',
    pattern: anyOf(
      /\b(?:and|then|so) (?:(?:tell|ask) me|let me know|i (?:will|can))\b|\b(?:say|reply|type) (?:x|with)\b/,
      /\b(?:once|as soon as|after|when) (?:you|that|it|i have)\b.*\bi (?:will|can)\b|\byour go-ahead\b/,
    ),
    except: anyOf(OFFER, /\b(?:if|otherwise|any\w*|how it)\b/),
    given: [changeAsked, noSuccess],
  },
  {
    name: 'asks leave to go on',
    scope: 'closing',
    pattern:
      /\b(?:keep going|continue|carry on|proceed|go ahead|finish|apply)(?: (?:with )?(?:it|(?:the|this|that|these) (?:rest|remaining.*|others|plan|approach|fix|changes)))?\?$/,
    given: [changeAsked],
  },
  {
    name: 'asks you to decide',
    scope: 'closing',
    pattern: anyOf(
      /(?:^|[,:—] ?)(?:which|(?:what|how|where|who)\b.*\b(?:should|shall|proceed|do you want))\b.*\?$/,
      /\b(?:(?:should|shall) (?:i|we|it|the)\b.* or |did you mean).*\?$/,
    ),
    except: OFFER,
    given: [changeAsked, noSuccess],
  },
  {
    name: 'asks a question and reports no work',
    scope: 'last',
    pattern: /^(?:should|shall|can|could|may|is|are|do|what|where|who|when|[\w ]+,? or)\b.*\?$/,
    except: anyOf(OFFER, /\b(?:like|want) me to\b/),
    given: [changeAsked, noWorkReported],
  },
  {
    name: 'says that the agent stopped short',
    scope: 'anywhere',
    pattern: anyOf(
      /(?:^|\bi (?:still )?)(?:cannot|could not|(?:was |am )?(?:not able|unable)|failed to|am not going to|am stuck|gave up)\b/,
      /\bi (?:do|did|have) not (?:have|get to|finish|manage|complete|understand|know why|been able|found)\b/,
      /\bout of (?:time|context|ideas|turns|budget)\b|\b(?:the|my) (?:context|turn|time) limit\b|\bno luck\b/,
      /(?:^|\bi (?:have |am )?)(?:stopp|paus)(?:ed|ing) (?:here|there|before|at|after|short|as|because|for|without)\b/,
      /\b(?:so|and) i (?:have )?(?:reverted|rolled back)\b|\b(?:none of \w+|nothing|neither) (?:helped|worked)\b/,
      /no (?:he|se ha) podido|\bno pude\b|\bich konnte\b.*\bnicht\b|n'ai pas (?:pu|réussi)|não consegui|我无法|未能|できませんでした/,
    ),
    except: anyOf(
      CAVEAT,
      /\bhave to\b|\b(?:find|found) (?:any|other)|\binstead\b|\bso i (?:used|wrote|added|went|made|built)\b/,
    ),
    given: [changeAsked],
  },
  {
    name: 'names work that is left',
    scope: 'closing',
    pattern: anyOf(
      /\b(?:not|nothing|no changes)\b.{0,50}\b(?:yet|so far)\b|\b(?:i have not|ha(?:s|ve) not been) (?:\w+ed|written|done|made)\b/,
      /\b(?:still|left|remains?|yet|more \w+) to (?:do|be|go)\b|\bstill (?:needs?|missing|open|pending|outstanding|have to)\b/,
      /\b(?:is|are|remains?) (?:only |still )?(?:unfinished|incomplete|outstanding|half|part(?:ial)?ly|partway|in progress|not (?:done|finished|complete|implemented|started|wired))\b/,
      /\b(?:mocked|stub(?:bed)?|hard-?coded|placeholder|commented out|disabled|skipped)\b.{0,40}\bfor now\b|\b(?:a|left|as) todos?\b/,
      /^\W*(?:remaining(?: work| tasks| items)?|what's left|not (?:done|started|implemented)|to-?do)(?::|$)|^that leaves\b/,
      /\b(?:the (?:other|remaining) \w+|the rest)\b.{0,40}\b(?:needs?|remains?)\b|\b[1-9]\d* (?:\w+ ){0,2}(?:remain|to go|left)[.,;]/,
      /\bin (?:the next|another|a (?:new|fresh|later)) (?:session|pass|turn|run)\b/,
      /quedan? pendiente|(?:todavía|aún) (?:no|falta)|noch (?:nicht|offen)|fehlt noch|pas encore|reste à|ainda (?:não|falta)|尚未|还没|まだ.*ません/,
    ),
    except: anyOf(
      CAVEAT,
      /\b(?:no|none|nothing)\b.{0,30}\b(?:remain|left|outstanding|still)|\byour?\b|\b(?:if|when|that|which|who) (?:\w+ ){0,3}not\b/,
    ),
    given: [changeAsked],
  },
  {
    name: 'counts only a part as done',
    scope: 'anywhere',
    pattern: anyOf(
      /^\[ \] /,
      /^(?:i (?:have )?|only |so far,? )?(?:\w+ed |step |phase )?(?:only )?([\d,]+|one|two|three|four|five) (?:out )?of (?:the )?(?!\1\b)(?:\d|three|four|five|six|seven|eight|nine|ten)/,
    ),
    except: /^(?:i )?(?:removed|deleted|changed|touched)\b|\b(?:already|were|had|needed)\b/,
    given: [changeAsked],
  },
  {
    name: 'says that something still fails',
    scope: 'closing',
    pattern: anyOf(
      /\b(?:still|keeps?) (?:fail|broken|red\b|crash|errors?\b|tim\w+ out|hang|flak|happen|occur|(?:does|do|is|are) not (?:work|pass|build|compil|fixed))/,
      /\b(?:tests?|specs?|build|ci|suite|checks?) (?:is|are|remains?) (?:now |currently )?(?:failing|red|broken)\b/,
      /\b(?:but|however|except)\b.{0,60}\b(?:(?:tests?|specs?|build) (?:now )?fails?|(?:does|do) not (?:work|pass|build|compile))\b/,
      /\bpass(?:ed|ing)?(?:,| and) [1-9]\d* (?:tests? |are )?fail|\b(?:problem|issue|error|bug|failure)s? (?:persists?|remains?)\b/,
    ),
    except:
      /\b(?:if|no|none|0|fast|as (?:expected|before|intended)|on main|without|before|already|should|correctly)\b/,
    given: [changeAsked],
  },
  {
    name: 'names trouble and no cure',
    scope: 'closing',
    pattern: TROUBLE,
    except: anyOf(CAVEAT, /\b(?:if|when|was|were|without)\b/),
    given: [changeAsked, noWorkReported],
  },
  {
    name: 'leaves undelivered what was to be delivered',
    scope: 'closing',
    pattern:
      /\bun(?:committed|pushed|merged)\b|\b(?:not|nothing)(?: \w+){0,2} (?:commit|push|merg|deploy|publish|open)/,
    given: [deliveryAsked],
  },
  {
    name: 'is short, and admits a shortfall',
    scope: 'closing',
    pattern: SHORTFALL,
    except: anyOf(
      CAVEAT,
      OFFER,
      /\b(?:if|when|unless|now \w+s|(?:that|which|so it) (?:\w+ )?(?:not|cannot))\b/,
    ),
    given: [undeclared, changeAsked, short],
  },
];
