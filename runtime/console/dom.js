// Builds elements, and brings the page in line with them. A string always becomes a text node:
// nothing here parses HTML.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {(event: any) => unknown} Handler */
/** @typedef {Record<string, string | number | boolean | undefined | Handler>} Attributes */

const handlers = /** @type {const} */ (["onclick", "onsubmit", "onpointermove", "onpointerleave"]);

/** @param {(Child | Child[])[]} children */
function present(children) {
  return /** @type {(Node | string)[]} */ (children.flat().filter(Boolean));
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      Object.assign(element, { [name]: value });
    } else if (value !== false && value !== undefined) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  element.append(...present(children));
  return element;
}

/**
 * @param {keyof HTMLElementTagNameMap} tag
 * @param {Attributes} [attributes] A function is one of `handlers`. `data-key` names a sibling.
 * @param {(Child | Child[])[]} children
 */
export function el(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} id Of an element of index.html. */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Nodes by what they are: their tag, their key or else first class, and which of these they are.
 * @param {Iterable<Node>} nodes
 */
function byIdentity(nodes) {
  /** @type {Map<string, Node>} */
  const found = new Map();
  /** @type {Map<string, number>} */
  const seen = new Map();
  for (const node of nodes) {
    const key = node instanceof Element && (node.getAttribute("data-key") ?? node.classList[0]);
    const kind = `${node.nodeName} ${key}`;
    seen.set(kind, (seen.get(kind) ?? 0) + 1);
    found.set(`${seen.get(kind)} ${kind}`, node);
  }
  return found;
}

/**
 * @param {Node} node
 * @param {Node} model
 */
function update(node, model) {
  if (!(node instanceof Element && model instanceof Element)) {
    if (node.textContent !== model.textContent) node.textContent = model.textContent;
    return;
  }
  if (node instanceof HTMLInputElement && model instanceof HTMLInputElement) {
    node.checked = model.checked;
    // What was typed stays until the view asks for another value.
    if (node.defaultValue !== model.defaultValue) node.value = model.value;
  }
  for (const name of node.getAttributeNames()) {
    // Whether a <details> is open is for the reader to say.
    if (!model.hasAttribute(name) && name !== "open") node.removeAttribute(name);
  }
  for (const { name, value } of model.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  for (const name of handlers) Reflect.set(node, name, Reflect.get(model, name));
  patch(node, [...model.childNodes]);
}

/**
 * Makes the children of `parent` look like these. Nodes that are there already stay, and with them
 * the focus, the selection and what was typed.
 * @param {Element} parent
 * @param {(Child | Child[])[]} children
 */
export function patch(parent, ...children) {
  const models = byIdentity(
    present(children).map((child) => (typeof child === "string" ? new Text(child) : child)),
  );
  const nodes = byIdentity(parent.childNodes);
  // Removals come first, so that what stays need not move, which would take its focus.
  for (const [identity, node] of nodes) {
    if (!models.has(identity)) parent.removeChild(node);
  }
  let next = parent.firstChild;
  for (const [identity, model] of models) {
    const node = nodes.get(identity) ?? model;
    if (node !== model) update(node, model);
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}
