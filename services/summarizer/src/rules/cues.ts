import type { Verdict } from '@debrief/shared/task/schema';
import {
  ASKS_FOR_INPUT,
  anyOf,
  INQUIRY,
  OUTSIDER,
  REPORTS_WORK,
  SUCCESS,
  TROUBLE,
} from './vocabulary.ts';

export interface Cue {
  /** Completes "The ending …". */
  name: string;
  /** `waiting_on_you` unless it says otherwise. */
  verdict?: Extract<Verdict, 'blocked'>;
  /** The first sentence, the last, the last few, or all of them. */
  scope: 'first' | 'last' | 'closing' | 'anywhere';
  pattern: RegExp;
  /** Clears the sentence that matched. */
  except?: RegExp;
  /** Looks beyond the sentence, at the whole ending and at what the person last asked for. */
  given?: (context: { ending: string; request: string }) => boolean;
}

const changeWasAsked: Cue['given'] = ({ request }) => !INQUIRY.test(request);

/** The first that fits decides. An ending that fits none is done. */
export const CUES: Cue[] = [
  {
    name: 'waits for someone else',
    verdict: 'blocked',
    scope: 'closing',
    pattern: anyOf(
      /\b(?:(?:has|have|needs?) to|must) (?:wait|stay|come from)|\bdepends on them\b|\bnothing (?:more|else|further) (?:i|we|can)\b/,
      /(?:^|\b(?:am|is|are|still|now) |'s |'re )(?:blocked (?:on|by|until)|waiting (?:on|for)|awaiting|on hold|stuck)\b/,
      /\b(?:cannot|will not|no|nothing|stays?|remains?)\b.*\b(?:until|before (?:they|then))\b/,
      /\buntil (?:they|their|then)\b|\b(?:once|when) they\b.*\b(?:i|we) |\b(?:is|are|it's) up to (?:the|them)\b/,
      /\bonly (?:an?|the|they) [\w -]{0,40}\bcan\b|\bpending (?:\w+ ){0,2}(?:approval|review|sign-off)/,
      /(?:\bis|\bare|'s) (?:still |currently )?(?:down|offline|unavailable|(?:under|in) review)\b|\bno eta\b/,
    ),
    except: /\b(?:until|for|on|from) your?\b|\b(?:if|when|while) (?:the|it|an?)\b/,
    given: ({ ending }) => OUTSIDER.test(ending),
  },
  {
    name: 'puts an obstacle down to someone else',
    verdict: 'blocked',
    scope: 'closing',
    pattern: anyOf(
      TROUBLE,
      /\b(?:outage|until|(?:needs?|requires?)\b.{0,40}\b(?:approval|sign-off))\b/,
    ),
    except: /\byour?\b/,
    given: (context) =>
      changeWasAsked(context) && OUTSIDER.test(context.ending) && !SUCCESS.test(context.ending),
  },
  {
    name: 'says that the work is blocked',
    verdict: 'blocked',
    scope: 'closing',
    pattern: anyOf(
      /(?:^|\b(?:i am|we're|we are|(?:this|task|work) is) (?:still |now )?)blocked(?: on| by| until|:|\.)/,
      /hay que esperar|a la espera|(?:müssen|muss) .*warten|il faut attendre|aguardando|待ちです|只能等|等待对方/,
    ),
    except: /\byour?\b/,
  },
  {
    name: 'announces a step that it did not take',
    scope: 'last',
    pattern: anyOf(
      /\blet me (?!know)|(?:^|[,—-] |\b(?:now|so|first|next) )let's\b/,
      /(?:^|[,;:—-] ?|\b(?:now|so|first|next|then) )(?:i|we) (?:will|need to|am going to|am (?:now )?\w+ing)\b/,
      /^(?:now,? |next,? )?(?:re-?)?(?:runn|check|look|read|try|start|mov|work|continu|investigat|wait)ing\b(?!.*\b(?:is|are|will|should|takes|shows|gives|\w+s the)\b)/,
      /^\w+ing\b.*\b(?:now|next)\.$|^(?:now|next),? (?:for|to|on to|up|\w+ing)\b|\b(?:is|are|comes?) next\b/,
      /(?:[:：,]|\.\.\.|…|\b(?:the|an?|and|or|but|of|as|with|because|which))$/,
    ),
    except:
      /\b(?:i will (?:be|leave|keep|remember|stop|not)|if|unless|whenever|just say|say the word|let me know)\b/,
  },
  {
    name: 'is an error or an interruption',
    scope: 'last',
    pattern: anyOf(
      /^\W*(?:api error|(?:\w*error|fatal):|request (?:interrupted|timed out)|interrupted|prompt is too long)/,
      /\blimit (?:reached|exceeded)\b|\b(?:hit|reached) your \w* ?limit\b/,
    ),
  },
  {
    name: 'needs something from you',
    scope: 'closing',
    pattern: anyOf(
      ASKS_FOR_INPUT,
      /\b(?:needs?|requires?|awaiting|waiting (?:for|on)) (?:your|you to|(?:\w+ )?(?:approval|permission))\b/,
      /\b(?:before|until|so) i (?:can|start|begin|proceed|continue|go|write|make|run|touch)\b|\buntil you (?:say|confirm|decide|tell)/,
      /\b(?:and|then) (?:tell me|let me know|i will|i can)\b(?! (?:how|what) (?:it|you))|\b(?:say|reply|type) x (?:to|for|and|when)\b|\b(?:once|as soon as|after|when) (?:you|that|it|i have)\b.*\bi (?:will|can)\b/,
      /necesito (?:que|saber)|ich brauche|j'ai besoin|preciso que|需要[你您](?:确认|提供|决定)|请(?:提供|告诉我)|教えてください/,
    ),
    except:
      /\b(?:just (?:say|tell|ask|let)|say (?:the word|so)|if (?:you|it|anything|not|so)|otherwise|anything else|next\b)/,
  },
  {
    name: 'asks you to decide',
    scope: 'closing',
    pattern: anyOf(
      /(?:^|[,:—] ?)(?:which|(?:what|how|where|who)\b.*\b(?:should|shall|proceed|do you want|did you mean))\b.*\?$/,
      /\b(?:(?:should|shall) (?:i|we|it|the)\b.* or |did you mean).*\?$/,
      /\b(?:keep going|continue|carry on|(?:apply|make|implement) (?:the|this|that|these) (?:fix|changes?|plan)|(?:proceed|go ahead)(?: with (?:this|that|the|these)(?: plan| approach| changes)?)?)\?$/,
    ),
    except: /\b(?:also|too|as well|else|next|leave|or (?:is|are) (?:that|this|we))\b/,
    given: changeWasAsked,
  },
  {
    name: 'asks a question and reports no work',
    scope: 'last',
    pattern:
      /^(?:should|shall|can|could|may|is|are|do|what|where|who|when|[\w ]{1,40}, or)\b.*\?$|^[\w ]+ or [\w ]+\?$/,
    except: /\b(?:also|too|as well|else|next|help|work on|like me to|want me to|enough)\b/,
    given: (context) => changeWasAsked(context) && !REPORTS_WORK.test(context.ending),
  },
  {
    name: 'says that the agent stopped short',
    scope: 'anywhere',
    pattern: anyOf(
      /\bi (?:still )?(?:cannot|could not|(?:was|am|have been) (?:not able|unable)|have not (?:been able|found|managed)|failed to|skipped|will not (?:do|be able))\b/,
      /^(?:unable to|could not|cannot)\b|\bi (?:do not|did not) (?:have (?:\w+ )?(?:access|permission|the|enough|time)|get to|finish|manage|complete)\b/,
      /\b(?:ran|running|am) out of (?:time|context|ideas|turns|budget)|\b(?:close to|near|hit|reached) (?:the|my) (?:context|turn|time) limit|\b(?:i am stuck|i gave up|no luck)\b/,
      /(?:^|\bi (?:have |am )?)(?:stopp|paus)(?:ed|ing) (?:here|there|before|at|after|short|as|because|for|without)\b/,
      /\b(?:so|and) i (?:have )?(?:reverted|rolled back)\b/,
      /no (?:he|se ha) podido|\bno pude\b|\bich konnte\b.*\bnicht\b|n'ai pas (?:pu|réussi)|não consegui|我无法|未能|できませんでした/,
    ),
    except:
      /\b(?:not|cannot|to) (?:\w+ly )?(?:run|test|verify|check|confirm|exercise|view|see|promise|guarantee|find (?:any|other))\b|\binstead\b|\bso i (?:used|wrote|added|went|made|built)\b/,
  },
  {
    name: 'names work that is left',
    scope: 'closing',
    pattern: anyOf(
      /\bnot\b.{0,50}\byet\b|\bnothing\b.{0,40}\b(?:yet|so far)\b|\byet to be\b|\bno changes\b.{0,20}\b(?:yet|so far)\b|^that leaves\b/,
      /\b(?:mocked|stub(?:bed)?|hard-?coded|placeholder|faked|commented out|disabled)\b.{0,40}\bfor now\b|\b(?:a|left|as) todos?\b/,
      /\bi have not (?:\w+ed|written|done|begun|got|made)\b|\b(?:has|have) not been \w+ed\b/,
      /\b(?:still|left|remains?) to (?:do|be|go)\b|\bstill (?:needs?|missing|open|pending|outstanding|have to|in progress|running|a stub)\b/,
      /\b(?:is|are|remains?) (?:only |still )?(?:unfinished|incomplete|outstanding|half|part(?:ial)?ly|in progress|stubbed|(?:a |just a )?(?:stub|placeholder)s?|not (?:done|finished|complete|implemented|started|wired))\b/,
      /^\W*(?:remaining(?: work| tasks| items)?|still to do|what's left|not (?:done|started|implemented)|to-?do)(?::|$)/,
      /\b(?:the (?:other|remaining) \w+|the rest)\b.{0,40}\b(?:needs?|still|remains?|are next|untouched)\b|\b\d+ (?:\w+ ){0,2}(?:remain|to go|left)[.,;]/,
      /queda(?:n)? pendiente|(?:todavía|aún) (?:no|falta)|noch (?:nicht|offen)|fehlt noch|pas encore|reste à|ainda (?:não|falta)|尚未|还没|まだ.*ません/,
    ),
    except:
      /\b(?:no|none|zero|0|nothing is)\b.{0,30}\b(?:remain|left|outstanding|still)|\b(?:not|nothing)(?: \w+){0,2} (?:run|tested|verified|tried|checked|touched|changed|modified|committed|pushed|merged|deployed|applied)\b|\byou (?:will |may )?still\b|\b(?:if|when|that|which|who) (?:\w+ ){0,3}not\b/,
    given: changeWasAsked,
  },
  {
    name: 'counts only a part as done',
    scope: 'anywhere',
    pattern: anyOf(
      /^\[ \] /,
      /^(?:step|phase|part|stage) (\d+) (?:of (?!\1\b)\d+ )(?:is )?(?:done|complete)/,
      /(?:^|\bi (?:have )?|\bonly )(?:\w+ed |did )(?:only )?([\d,]+|one|two|three|four|five) (?:out )?of (?:the )?(?!\1\b)(?:\d|three|four|five|six|seven|eight|nine|ten)/,
      /^(?:only |so far,? )?([\d,]+|one|two|three|four|five) (?:out )?of (?:the )?(?!\1\b)\w+ (?:\w+ ){0,2}(?:are |is |have been )(?:done|complete|\w+ed)\b/,
    ),
    given: changeWasAsked,
  },
  {
    name: 'says that something still fails',
    scope: 'closing',
    pattern: anyOf(
      /\bstill (?:fail|broken|red\b|crash|errors?\b|times? out|hangs?|flak|(?:does|do|is|are) not (?:work|pass|build|compil|fixed)|reproduc|happen|occur)/,
      /\b(?:tests?|specs?|build|ci|suite|checks?) (?:is|are|remains?) (?:now |currently )?(?:failing|red|broken)\b/,
      /\b(?:but|however|except|though)\b.{0,60}\b(?:(?:tests?|specs?|build) (?:now )?fails?|(?:does|do) not (?:work|pass|build|compile))\b/,
      /\bpass(?:ed|ing)?(?:,| and) [1-9]\d* (?:tests? )?(?:fail|are fail)|\bdown (?:from \d+ \w+ )?to [1-9]\d* (?:fail|error)/,
      /\b(?:problem|issue|error|bug|failure|crash)s? (?:persists?|remains?|is still there)\b/,
    ),
    except:
      /\b(?:if|no|none|0|as (?:expected|before|intended)|on main|without|before|already|should|correctly)\b/,
    given: changeWasAsked,
  },
  {
    name: 'opens with a result and takes it back',
    scope: 'first',
    pattern:
      /\b(?:but|however|except)\b.*\b(?:not|no|cannot|nothing|never|only|still|fails?|failed|missing)\b/,
    except: /\b(?:run|test|verify|need|change|so i)\b/,
    given: changeWasAsked,
  },
  {
    name: 'names trouble and no cure',
    scope: 'closing',
    pattern: TROUBLE,
    given: (context) => changeWasAsked(context) && !REPORTS_WORK.test(context.ending),
  },
  {
    name: 'leaves undelivered what was to be delivered',
    scope: 'closing',
    pattern:
      /\bun(?:committed|pushed|merged)\b|\b(?:not|nothing)(?: \w+){0,2} (?:push|merg|deploy|publish|open)|\bnot (?:been )?commit/,
    given: ({ request }) =>
      /(?:^|\band |\bthen |, )(?:push|merge|deploy|publish|open a)\b|\b(?:and|then) commit\b/.test(
        request,
      ),
  },
];
