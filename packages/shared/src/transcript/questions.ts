import { type Asked, toQuestion } from '../task/ending.ts';
import type { QuestionItem } from '../task/schema.ts';
import type { QuestionCall, ToolCall } from './dialect.ts';
import { asFields, asList, asString, type Fields } from './json.ts';

/** These block until the user answers, so their result is the answer. */
const WAITING_TOOLS = new Set(['AskUserQuestion', 'request_user_input', 'ask_user']);
const MCP_TOOL = /_ask_(?:question|user)$/;
const OPTION_MARK = '- ';

export function questionInCall({ id, name, input }: ToolCall): QuestionCall | undefined {
  const waits = WAITING_TOOLS.has(name);
  const asks = waits || name.endsWith('request_user_input_async') || isMcpQuestion(name, input);
  const question = asks && parseQuestions(id, asFields(input));
  return question ? { question, waits } : undefined;
}

/** Search servers have an `ask_question` tool too, but theirs also takes what to search. */
function isMcpQuestion(name: string, input: unknown): boolean {
  if (!MCP_TOOL.test(name)) return false;
  const keys = Object.keys(asFields(input));
  return name.includes('_debrief_') || keys.every((key) => key === 'question' || key === 'options');
}

/** Reads `{questions: [...]}`, or a single `{question, options}`. */
export function parseQuestions(id: string | undefined, input: Fields): Asked | undefined {
  const items = (Array.isArray(input.questions) ? input.questions : [input])
    .map((item) => parseItem(asFields(item)))
    .filter((item) => item.question);
  return items.length > 0 ? bounded({ ...(id && { id }), items }) : undefined;
}

function parseItem(item: Fields): QuestionItem {
  return {
    question: (asString(item.question) ?? asString(item.title) ?? '').trim(),
    options: asList(item.options).flatMap((option) => {
      const label = asString(option) ?? asString(asFields(option).label);
      return label ? [{ label, description: asString(asFields(option).description) }] : [];
    }),
    multi_select: item.multiSelect === true,
  };
}

/** Reads a message that is nothing but questions, each on one line with its options under it. */
export function parseListedQuestions(text: string): Asked | undefined {
  const items: QuestionItem[] = [];
  for (const line of text.split('\n').filter(Boolean)) {
    const last = items.at(-1);
    if (last && line.startsWith(OPTION_MARK)) {
      last.options.push({ label: line.slice(OPTION_MARK.length) });
    } else {
      items.push({ question: line, options: [], multi_select: false });
    }
  }
  const asks = ({ question, options }: QuestionItem): boolean =>
    question.includes('?') || (options.length > 1 && !/^[#*]/.test(question));
  return items.length > 0 && items.every(asks) ? bounded({ items }) : undefined;
}

export function bounded(asked: Asked): Asked {
  return { ...asked, items: toQuestion(asked, '', 'tool').items };
}
