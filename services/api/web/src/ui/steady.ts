// Live updates move things, and a tap that was aimed at one task's Yes must not land on another's.
import { type RefObject, useEffect, useState, useSyncExternalStore } from 'react';
import { createStore } from '../data/store.ts';

/** Longer than a double tap, and than it takes to see that something has moved. */
const SETTLE_MS = 700;

const pressed = createStore(false);
let release: number | undefined;
document.addEventListener('pointerdown', ({ target }) => {
  if (!(target instanceof Element && target.closest('[data-steady]'))) return;
  pressed.set(true);
  clearTimeout(release);
  release = window.setTimeout(() => pressed.set(false), SETTLE_MS);
});

/** The value, except that it stands still for a moment after a press on a `data-steady` element. */
export function useSteadyValue<Value>(value: Value): Value {
  const held = useSyncExternalStore(pressed.subscribe, pressed.get);
  const [shown, setShown] = useState(value);
  if (!held && shown !== value) setShown(value);
  return held ? shown : value;
}

interface Spot {
  element: Element;
  /** From the top of the document. */
  box: DOMRect;
  /** When it left this spot. */
  leftAt?: number;
}

/**
 * A `data-steady` element that moves to where another has just been is marked `data-settling` for
 * a moment, in which its buttons take no taps. The keyboard is not affected.
 */
export function useTapGuard(root: RefObject<HTMLElement | null>): void {
  useEffect(() => {
    let spots: Spot[] = [];
    // Browsers scroll by themselves to keep the view still when something is added above it.
    let scrolled = scrollY;
    const onScroll = (): void => {
      scrolled = scrollY;
    };

    function compare(): void {
      const now = Date.now();
      const elements = [...(root.current?.querySelectorAll('[data-steady]') ?? [])];
      const boxes = elements.map((element) => element.getBoundingClientRect());
      const earlier = spots
        .filter(({ leftAt = now }) => now - leftAt < SETTLE_MS)
        .map((spot) => ({ ...spot, box: shift(spot.box, scrollY - scrolled) }));
      const current = elements.map((element, i) => ({ element, box: shift(boxes[i], scrollY) }));
      const places = new Map(current.map(({ element, box }) => [element, box]));
      const left = earlier.filter(({ element, box }) => !isSamePlace(box, places.get(element)));
      const stayed = new Set(earlier.filter((spot) => !left.includes(spot)).map((s) => s.element));
      for (const { element, box } of current) {
        const displaces = (spot: Spot): boolean =>
          spot.element !== element && overlap(spot.box, box);
        if (!stayed.has(element) && left.some(displaces)) settle(element);
      }
      spots = [...current, ...left.map((spot) => ({ leftAt: now, ...spot }))];
      scrolled = scrollY;
    }

    const observer = new MutationObserver(compare);
    if (root.current) observer.observe(root.current, { childList: true, subtree: true });
    compare();
    window.addEventListener('scroll', onScroll, { passive: true });
    return () => {
      observer.disconnect();
      window.removeEventListener('scroll', onScroll);
    };
  }, [root]);
}

const timers = new WeakMap<Element, number>();

function settle(element: Element): void {
  element.setAttribute('data-settling', '');
  clearTimeout(timers.get(element));
  timers.set(
    element,
    window.setTimeout(() => element.removeAttribute('data-settling'), SETTLE_MS),
  );
}

function shift({ x, y, width, height }: DOMRect = new DOMRect(), down: number): DOMRect {
  return new DOMRect(x, y + down, width, height);
}

function isSamePlace(a: DOMRect, b: DOMRect | undefined): boolean {
  return b !== undefined && Math.abs(a.x - b.x) + Math.abs(a.y - b.y) < 4;
}

function overlap(a: DOMRect, b: DOMRect): boolean {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}
