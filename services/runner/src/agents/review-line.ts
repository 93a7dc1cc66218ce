// Reads a reviewer's verdict from its last message. Whatever is unclear is no approval.
import { cutText, type Review } from '@debrief/shared/task';
import { endsInFence } from '@debrief/transcript';

const FINDINGS_BYTES = 4096;
const REPORT_CHARACTERS = 8000;

const LABEL = String.raw`^ {0,3}(?:#{1,6} |[-*] )?[*_\x60]{0,3}review[*_\x60]{0,3}:[*_\x60 \t]{0,8}`;
/** Nothing may qualify it: "Review: approved, but the tests fail" is no approval. */
const APPROVED = new RegExp(String.raw`${LABEL}approved[*_\x60.! \t✅✓✔\uFE0F]{0,8}$`, 'i');
const CHANGES = new RegExp(
  String.raw`${LABEL}changes(?: requested| needed| required)?\b[*_\x60]{0,3}(?:[.-]| {0,4}(?:[,;:–—]|--?(?= |$)))?`,
  'i',
);
/** An agent whose own instructions ask for the author's closing lines adds them after its verdict. */
const SIGN_OFF = /^Outcome: finished\s*(?:\n## Summary\n[^]*)?$/;

export function readReview(message: string): Omit<Review, 'agent'> | undefined {
  const lines = message.trimEnd().split(/\r?\n/);
  const at = lines.findLastIndex((line) => APPROVED.test(line) || CHANGES.test(line));
  if (at < 0) return undefined;
  const [before, line = '', after] = [lines.slice(0, at), lines[at], lines.slice(at + 1)];
  const report = before.join('\n').trim().slice(-REPORT_CHARACTERS) || undefined;
  const rest = after.join('\n').trim();
  const trailing = SIGN_OFF.test(rest) ? '' : rest;

  if (CHANGES.test(line)) {
    const what = `${line.replace(CHANGES, '').replace(/(?:\*\*|__)$/, '')}\n${trailing}`.trim();
    const findings = cutText(what || report || '', FINDINGS_BYTES) || undefined;
    return { verdict: 'changes', findings, report: what ? report : undefined };
  }
  // In an open fence, or with more text after it, the line may be quoted from a file of the author's.
  const quoted = trailing !== '' || endsInFence(before);
  return quoted ? undefined : { verdict: 'approved', report };
}
