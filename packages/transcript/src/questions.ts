import { type Asked, cutText, type QuestionItem, toQuestion } from '@debrief/shared/task';
import type { QuestionCall, ToolCall } from './dialect.ts';
import { asFields, asList, asString, type Fields } from './json.ts';

/** These block until the user answers, so their result is the answer. */
const WAITING_TOOLS = new Set(['AskUserQuestion', 'request_user_input', 'ask_user']);
const MCP_TOOL = /_ask_(?:question|user)$/;
const SIGN_OFF = /^(?:## Summary|Outcome:)/m;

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

/** Reads a message as questions: each a paragraph or more, with any options listed under it. */
export function parseListedQuestions(text: string): Asked | undefined {
  if (SIGN_OFF.test(text)) return undefined;
  const items: QuestionItem[] = [];
  let context = '';
  for (const paragraph of cutText(text).split('\n\n')) {
    const [title = '', ...options] = paragraph.split('\n- ');
    context += `${title}\n\n`;
    if (options.length === 0 && !title.endsWith('?')) continue;
    items.push(parseItem({ question: context, options }));
    context = '';
  }
  const asks = items.some((item) => item.question.includes('?') || item.options.length > 1);
  if (context.trim()) items.push(parseItem({ question: context }));
  return asks ? bounded({ items }) : undefined;
}

export function bounded(asked: Asked): Asked {
  return { ...asked, items: toQuestion(asked, '', 'tool').items };
}
