// Makes elements. A string child is always a text node: nothing on the page is parsed as markup.

export const h = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Replaces the children. Arrays are flattened, and null, undefined and false are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    // The content security policy refuses a style attribute.
    else if (name === "style") Object.entries(value).forEach((pair) => element.style.setProperty(...pair));
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Calls `draw` with the element's width before it is first painted, and whenever that changes. */
export function onWidth(element, draw) {
  let last = 0;
  const observer = new ResizeObserver(([{ contentRect }]) => {
    if (!element.isConnected) return observer.disconnect();
    const width = Math.floor(contentRect.width);
    if (width && width !== last) draw((last = width));
  });
  observer.observe(element);
}

export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export const largest = (values) => values.reduce((most, value) => Math.max(most, value), 0);

export const sum = (values) => values.reduce((total, value) => total + value, 0);
