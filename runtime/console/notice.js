// Says how a command went.

import { byId, el, patch } from "./dom.js";

const noticeMs = 5_000;

let timer = 0;

/**
 * All but good news stays until it is dismissed.
 * @param {"good" | "warn" | "bad"} tone
 * @param {string} text
 */
export function notify(tone, text) {
  const origin = /** @type {HTMLElement?} */ (document.activeElement);
  const clear = () => patch(byId("notice"));
  const dismiss = () => {
    clear();
    (origin?.isConnected ? origin : byId("view")).focus({ preventScroll: true });
  };
  const button = tone !== "good" && el("button", { onclick: dismiss }, "Dismiss");
  patch(byId("notice"), el("div", { class: tone }, el("p", {}, text), button));
  window.clearTimeout(timer);
  if (tone === "good") timer = window.setTimeout(clear, noticeMs);
}
