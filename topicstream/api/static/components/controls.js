// Inputs and buttons.

import { param, remember } from "../address.js";
import { fill, h } from "../dom.js";
import { whileShown } from "../events.js";
import { pins, togglePin } from "../pins.js";
import { problem } from "./layout.js";

export const field = (name, input) => h("label", { class: "field" }, h("span", {}, name), input);

/** `options` are pairs of a value and its name. */
export const select = (attributes, options, chosen) =>
  h(
    "select",
    attributes,
    options.map(([value, name]) => h("option", { value, selected: value === chosen }, name)),
  );

export const topicOptions = (topics) =>
  topics.toSorted((a, b) => a.label.localeCompare(b.label)).map(({ id, label }) => [id, label]);

/** A few buttons, of which one is pressed. The choice is kept in the URL, and the first is the default. */
export function toggle(name, options, changed) {
  const values = Object.keys(options);
  const value = () => (values.includes(param(name)) ? param(name) : values[0]);
  const buttons = values.map((each, at) => {
    const onclick = () => {
      remember({ [name]: at ? each : null });
      press();
      changed();
    };
    return h("button", { type: "button", onclick }, options[each]);
  });
  const press = () => buttons.forEach((button, at) => (button.ariaPressed = String(values[at] === value())));
  press();
  whileShown("settings", press);
  return Object.assign(h("div", { class: "toggle", role: "group", "aria-label": name }, buttons), { value });
}

/** `topic` gives the id of the topic that it stands for now. */
export function pinButton(topic) {
  const button = h("button", { onclick: () => togglePin(topic()) });
  button.update = () => (button.textContent = pins().includes(topic()) ? "Unpin" : "Pin to compare");
  whileShown("pins", button.update);
  button.update();
  return button;
}

/** A form that runs `act` with its values and the pressed button's, once at a time, and shows a refusal in place. */
export function form(act, ...content) {
  const outcome = h("div");
  async function onsubmit(event) {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    fill(outcome);
    try {
      await act(new FormData(element, event.submitter));
    } catch (error) {
      fill(outcome, problem(error));
    }
    element.ariaBusy = null;
  }
  const element = h("form", { onsubmit }, content, outcome);
  return element;
}

/** Asks before `act`, which gets the values of the fields in `content`. */
export function ask(title, verb, act, ...content) {
  const buttons = h(
    "div",
    { class: "row" },
    h("button", { class: "primary" }, verb),
    h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"),
  );
  const actAndClose = async (values) => {
    await act(values);
    dialog.close();
  };
  const dialog = h(
    "dialog",
    { "aria-label": title, onclose: () => dialog.remove() },
    form(actAndClose, h("h2", {}, title), content, buttons),
  );
  document.querySelector("main").append(dialog);
  dialog.showModal();
}

/** Buttons for a list that comes a page at a time. The cursor is kept in the URL. */
export function pager(next, reload, [first, following] = ["First page", "Next page"]) {
  const button = (name, cursor) => {
    const onclick = () => {
      remember({ cursor });
      reload();
    };
    return h("button", { onclick }, name);
  };
  if (!next && !param("cursor")) return null;
  return h("div", { class: "row pager" }, param("cursor") && button(first, null), next && button(following, next));
}
