// What a person is sent, in the form that each service takes.
import { stripVTControlCharacters } from 'node:util';
import { cutText, type Status, type TaskOutline } from '@debrief/shared/task';
import { z } from 'zod';
import type { Outgoing } from './post.ts';

/** How many tasks a digest names. With the next two, it stays under ntfy's 4,096 bytes. */
export const TASKS_NAMED = 10;
const NAME_BYTES = 100;
const WHY_BYTES = 140;
const LONE_WHY_BYTES = 500;

const STATUS_WORDS: Record<Status, string> = {
  working: 'Working',
  waiting_on_you: 'Waiting on you',
  blocked: 'Blocked',
  done: 'Done',
  cancelled: 'Cancelled',
};

/** `title` and `link` are Debrief's own. Only `text` holds what users and agents wrote. */
export interface Message {
  title: string;
  text: string;
  link: string;
}

export const SERVICES = {
  ntfy: ({ title, text, link }: Message): Outgoing => ({
    headers: { 'content-type': 'text/plain; charset=utf-8', title, click: link },
    body: text,
  }),
  // Slack reads <!channel>, <@U123> and <URL|label> in any text. Escaping these three disarms them all.
  slack: ({ title, text }: Message): Outgoing => ({
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({
      text: `${title}\n${text}`
        .replaceAll('&', '&amp;')
        .replaceAll('<', '&lt;')
        .replaceAll('>', '&gt;'),
      mrkdwn: false,
      unfurl_links: false,
      unfurl_media: false,
    }),
  }),
};

export interface Channel {
  service: keyof typeof SERVICES;
  url: string;
}

/** The message never repeats the entry, since such a URL is a secret. */
export const channelSetting = z.string().transform((entry, context): Channel => {
  const [, service, url = ''] = /^(ntfy|slack)\+(https?:\/\/\S+)$/.exec(entry) ?? [];
  const hasPath = URL.canParse(url) && new URL(url).pathname !== '/';
  if (service === 'slack' && URL.canParse(url)) return { service, url };
  if (service === 'ntfy' && hasPath) return { service, url: url.replace(/\/+$/, '') };
  const message =
    'must be a comma list such as ntfy+https://ntfy.example.com/TOPIC,slack+https://hooks.slack.com/services/…';
  context.addIssue({ code: 'custom', message });
  return z.NEVER;
});

/** `named` are the first of `count` tasks. */
export function composeMessage(named: TaskOutline[], count: number, publicUrl: string): Message {
  const linkTo = ({ id }: TaskOutline): string => `${publicUrl}/tasks/${id}`;
  const describe = (task: TaskOutline, whyBytes: number): string =>
    [
      `${STATUS_WORDS[task.status]}: ${oneLine(task.name, NAME_BYTES)}`,
      oneLine(whyOf(task), whyBytes),
      linkTo(task),
    ]
      .filter(Boolean)
      .join('\n');

  const [only] = named;
  if (only && count === 1) {
    return { title: 'Debrief', text: describe(only, LONE_WHY_BYTES), link: linkTo(only) };
  }
  const link = `${publicUrl}/`;
  const more = count > named.length ? [`And ${count - named.length} more: ${link}`] : [];
  const parts = [
    `${count} tasks to look at.`,
    ...named.map((task) => describe(task, WHY_BYTES)),
    ...more,
  ];
  return { title: 'Debrief', text: parts.join('\n\n'), link };
}

function whyOf({ status, pin, question, error, brief }: TaskOutline): string {
  if (pin) return pin.reason ?? '';
  if (status === 'done') return brief?.current_state ?? '';
  if (status === 'cancelled') return '';
  return question?.content ?? error ?? brief?.blocked_on ?? brief?.reason ?? '';
}

/** On one line, an agent's text cannot pass for another task's entry. */
function oneLine(text: string, bytes: number): string {
  const flat = stripVTControlCharacters(text).replaceAll(/[\s\p{Cc}]+/gu, ' ');
  return cutText(flat.trim(), bytes, '…');
}
