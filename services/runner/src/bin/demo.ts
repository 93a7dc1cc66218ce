// A scripted agent that needs no model and no login. It is an ordinary command agent: it reads its
// prompt on stdin, and asks by writing the question file.
import { writeFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';

const QUESTION = {
  question: 'Which language should the greeting be in?',
  options: ['English', 'French', 'Spanish'],
};

const GREETINGS = new Map([
  ['english', 'Hello, world!'],
  ['french', 'Bonjour, le monde !'],
  ['spanish', '¡Hola, mundo!'],
]);

function lastAnswerIn(prompt: string): string | undefined {
  const start = prompt.lastIndexOf('<answer_from_user>\n');
  if (start < 0) return undefined;
  return /\n(.*?)\n<\/answer_from_user>/s.exec(prompt.slice(start))?.[1]?.trim();
}

function ask(): void {
  writeFileSync(process.env.DEBRIEF_QUESTION_FILE ?? '', JSON.stringify(QUESTION));
  console.log('I will write a greeting to greeting.txt, but first I have a question.');
}

function finish(answer: string): void {
  const greeting = GREETINGS.get(answer.toLowerCase());
  writeFileSync('greeting.txt', `${greeting ?? answer}\n`);
  const work = greeting
    ? `Wrote a greeting in ${answer} to greeting.txt, as you chose.`
    : 'Wrote your answer to greeting.txt as it stands, since it is none of the three options.';
  console.log(`Outcome: finished

## Summary
${work} This is the scripted demo agent: no model was called, and it does the same whatever the task says.`);
}

const answer = lastAnswerIn(await text(process.stdin));
console.log('This is the demo agent. It follows a script, and calls no model.\n');
if (answer === undefined) ask();
else finish(answer);
