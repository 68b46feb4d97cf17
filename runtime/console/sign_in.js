// Asks for the token.

import { el } from "./dom.js";
import { redraw } from "./live.js";
import { callout } from "./parts.js";
import { currentToken, setToken, tokenRefusal } from "./token.js";

/** @param {SubmitEvent} event */
function submit(event) {
  event.preventDefault();
  const form = /** @type {HTMLFormElement} */ (event.target);
  setToken(String(new FormData(form).get("token")).trim());
  redraw();
}

function refusalNote() {
  const words =
    tokenRefusal() === "cannot read"
      ? { title: "That token may not read.", detail: "The console needs one that allows “read”." }
      : { title: "The engine refused that token." };
  return el("div", { role: "alert" }, callout({ tone: "bad", ...words }));
}

export function signIn() {
  return el(
    "form",
    { class: "card sign-in stack", "data-key": "sign-in", onsubmit: submit },
    el("h1", {}, "This engine needs a token"),
    el(
      "p",
      { class: "muted" },
      ["Give ", el("code", {}, "http.token"), " or one of ", el("code", {}, "http.tokens")],
      " from the configuration file. This tab keeps it until it is closed.",
    ),
    currentToken() && refusalNote(),
    el("input", {
      name: "token",
      type: "password",
      "aria-label": "Token",
      placeholder: "Token",
      autocomplete: "current-password",
      required: true,
      // Anything else is no token, and could not go into a header.
      pattern: "\\s*[!-~]+\\s*",
      title: "Printable ASCII without spaces",
    }),
    el("button", { class: "primary" }, "Open the console"),
  );
}
