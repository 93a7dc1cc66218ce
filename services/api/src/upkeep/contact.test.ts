import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { type Contact, trackContact } from './contact.ts';

let contact: Contact;
const after = (ms: number) => {
  jest.advanceTimersByTime(ms);
  return contact.made();
};

beforeEach(() => {
  jest.useFakeTimers();
  contact = trackContact(1500);
  contact.made();
});
afterEach(() => void jest.useRealTimers());

test('steady replies add up', () => {
  expect([after(1000), after(1500), after(500)]).toEqual([1000, 2500, 3000]);
});

test('an error starts the count again', () => {
  after(1000);
  contact.lost();
  expect([after(100), after(100)]).toEqual([0, 100]);
});

test('so does a silence, as when the database or this process was frozen', () => {
  expect([after(1000), after(1501), after(100)]).toEqual([1000, 0, 100]);
});

test('so does a sleep, which only the wall clock sees', () => {
  after(1000);
  jest.setSystemTime(Date.now() + 3_600_000);
  expect([after(100), after(100)]).toEqual([0, 100]);
});
