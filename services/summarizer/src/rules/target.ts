const FIGURE =
  /(?<![\d.,])(\d[\d,]{0,12}(?:\.\d{1,6})?) ?(%|[kmg]b|ms|s|min)(?:ec|econds?|utes?)?(?![a-z])/g;
const GOAL = /^(?:please )?(?:get|bring|make|cut|reduce|shrink|speed|raise|increase|improve)\b/;
const CEILING = /\b(?:under|below|less than|at most|down to) (?=\d)/;
const FLOOR = /\b(?:above|at least|up to|(?<=\b(?:raise|increase)\b.{0,60})to) (?=\d)/;

/** The bound that a request sets, if the ending gives figures in its unit and none is within it. */
export function findMissedTarget(request: string, ending: string): string | undefined {
  if (!GOAL.test(request)) return undefined;
  const ceiling = CEILING.exec(request);
  const bound = ceiling ?? FLOOR.exec(request);
  const [target] = bound ? figuresIn(request.slice(bound.index)) : [];
  if (!target) return undefined;
  const reported = figuresIn(ending);
  const meets = ({ value, unit }: Figure): boolean =>
    unit === target.unit && (ceiling ? value <= target.value : value >= target.value);
  // A single figure may be the starting point ("it took 900 ms"), with the result in another unit.
  const comparable = reported.filter(({ unit }) => unit === target.unit);
  return comparable.length > 1 && !reported.some(meets) ? target.text : undefined;
}

interface Figure {
  text: string;
  value: number;
  unit: string;
}

function figuresIn(words: string): Figure[] {
  return [...words.matchAll(FIGURE)].map(([text, digits = '', unit = '']) => ({
    text,
    value: Number(digits.replaceAll(',', '')),
    unit,
  }));
}
