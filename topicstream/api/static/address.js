// A view and its settings live in the URL's fragment: #/topic/3?relevance=0.4

/** A list repeats its name, and an empty value is left out. */
export function query(params = {}) {
  const pairs = Object.entries(params).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  const text = String(new URLSearchParams(pairs.filter(([, value]) => value != null && value !== "")));
  return text && `?${text}`;
}

export const href = (view, id, params) => `#/${view}${id == null ? "" : `/${encodeURIComponent(id)}`}${query(params)}`;

export function address() {
  const [, view, id, search] = /^#?\/?([^/?]*)(?:\/([^?]*))?(.*)$/.exec(location.hash);
  return { view, id: id && decoded(id), params: new URLSearchParams(search) };
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text; // typed by hand, with a bare percent sign
  }
}

export const param = (name) => address().params.get(name);

/** This view's address, with some settings changed. */
export function hrefWith(changes) {
  const { view, id, params } = address();
  const kept = Object.fromEntries([...params.keys()].map((name) => [name, params.getAll(name)]));
  return href(view, id, { ...kept, ...changes });
}

/** Puts settings in the URL, without a step in the history and without drawing the view again. */
export const remember = (changes) => history.replaceState(null, "", hrefWith(changes));
