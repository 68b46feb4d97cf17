// The API token. It lasts as long as the tab.

/** @typedef {"unknown" | "cannot read"} Refusal */

// Engines behind one proxy share an origin, and so its storage.
const key = `ticktally.token:${location.pathname}`;

let token = "";
/** @type {Refusal | undefined} */
let refusal;

try {
  token = sessionStorage.getItem(key) ?? "";
} catch {
  // Storage is turned off.
}

export function currentToken() {
  return token;
}

/** Why the engine has turned down the current token, or the lack of one, if it has. */
export function tokenRefusal() {
  return refusal;
}

/**
 * @param {string} refused What the request carried. It may be an earlier token.
 * @param {Refusal} why
 */
export function noteRefusal(refused, why) {
  if (refused === token) refusal ??= why;
}

/** @param {string} value Empty to forget it. */
export function setToken(value) {
  token = value;
  refusal = undefined;
  try {
    sessionStorage.setItem(key, value);
  } catch {
    // Then it lasts until the page is loaded again.
  }
}

/**
 * A page in the back/forward cache still has its token and its figures, although a later page may
 * have signed out. So it comes back blank, and loads again.
 */
export function distrustCachedPage() {
  window.addEventListener("pagehide", ({ persisted }) => {
    if (!persisted || !token) return;
    token = "";
    document.body.style.visibility = "hidden";
    window.addEventListener("pageshow", () => location.reload());
  });
}
