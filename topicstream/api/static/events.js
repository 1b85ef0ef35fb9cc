// What the parts of the page tell each other.
//   status    the service answered, or failed to       grown    it has more documents or a newer model
//   alert     one arrived                              pins     a topic was pinned or unpinned
//   settings  the same view has other settings         redraw   the view should be drawn anew
//   locked    the service wants a token

const bus = new EventTarget();
let visit = new AbortController();

export const emit = (name, detail) => bus.dispatchEvent(new CustomEvent(name, { detail }));

export const on = (name, listener, signal) => bus.addEventListener(name, (event) => listener(event.detail), { signal });

/** Aborted when the user leaves the view. */
export const viewSignal = () => visit.signal;

export const whileShown = (name, listener) => on(name, listener, visit.signal);

/** For a view that waits on a shared answer, and must not go on if the user has left meanwhile. */
export async function unlessLeft(answer) {
  const { signal } = visit;
  const value = await answer;
  signal.throwIfAborted();
  return value;
}

export function leaveView() {
  visit.abort();
  visit = new AbortController();
}
