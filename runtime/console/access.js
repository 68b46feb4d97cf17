// What the token may do. The engine enforces it; the console only leaves out the buttons.

/** @type {string[]} */
let allowed = [];

/** @param {string[]} scopes The status's `allow`. */
export function setScopes(scopes) {
  allowed = scopes;
}

/** @param {string} scope `admin`, or `timers:RULE`. */
export function may(scope) {
  return ["admin", scope, scope.split(":")[0]].some((wide) => allowed.includes(wide));
}

/** Says why buttons are missing, if any are. */
export function limitOfToken() {
  if (allowed.length === 0 || may("admin")) return undefined;
  return {
    label: allowed.some((scope) => scope.startsWith("timers")) ? "limited" : "read only",
    detail: `This token allows: ${allowed.join(", ")}.`,
  };
}
