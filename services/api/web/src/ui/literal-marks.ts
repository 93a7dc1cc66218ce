// Agents write `__init__.py`, `src/*.ts and test/*.ts` and `2*3*4` with no backticks, and markdown
// would take those marks for emphasis. This remark plugin puts them back.

interface Node {
  type: string;
  value?: string;
  children?: Node[];
  position?: { start: { offset?: number }; end: { offset?: number } };
}

const MARK_LENGTHS: Record<string, number> = { emphasis: 1, strong: 2 };
const IN_A_PATH = /[\w/]/;
/** Two asterisks can be around anything but a glob's folders. One must be before a word. */
const OPENING = /^(?:\*\*(?!\/.*\/\*\*$)|\*[\p{L}\p{N}`"'[])/u;

export function literalMarks(): (tree: Node, file: { toString: () => string }) => void {
  return (tree, file) => void restore(tree, file.toString());
}

/** Whether the marks from `start` to `end` are asterisks around words of their own. */
export function isEmphasis(source: string, start: number, end: number): boolean {
  const neighbours = source.charAt(start - 1) + source.charAt(end);
  return OPENING.test(source.slice(start, end)) && !IN_A_PATH.test(neighbours);
}

function restore(node: Node, source: string): Node[] {
  node.children &&= node.children.flatMap((child) => restore(child, source));
  const length = MARK_LENGTHS[node.type];
  const [start = 0, end = 0] = [node.position?.start.offset, node.position?.end.offset];
  if (!length || isEmphasis(source, start, end)) return [node];
  const mark = { type: 'text', value: source.slice(start, start + length) };
  return [mark, ...(node.children ?? []), mark];
}
