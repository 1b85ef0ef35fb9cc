// Asks for a token, which this tab alone keeps.

import { address } from "../address.js";
import { hasToken, setToken } from "../api.js";
import { field, form } from "../components/controls.js";
import { message, problem } from "../components/layout.js";
import { h } from "../dom.js";

export function signInView() {
  const chosen = address().view === "sign-in";
  function use(token) {
    setToken(token);
    if (chosen) history.replaceState(null, "", "#/");
    location.reload();
  }
  const input = h("input", {
    name: "token",
    type: "password",
    required: true,
    "data-focus": true,
    pattern: "[ -~]+",
    autocomplete: "off",
  });
  return message(
    chosen ? "Use a token" : "This service needs a token",
    h(
      "p",
      {},
      "Ask whoever runs it. The token decides whether you may read, ingest or edit, and is forgotten when this tab closes.",
    ),
    !chosen && hasToken() && problem(new Error("That token was refused.")),
    form(
      (values) => use(values.get("token").trim()),
      field("Token", input),
      h(
        "div",
        { class: "row" },
        h("button", { class: "primary" }, "Continue"),
        hasToken() && h("button", { type: "button", onclick: () => use(null) }, "Forget the token"),
      ),
    ),
  );
}
