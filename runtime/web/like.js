// ticktally's like button:
//
//   <button data-ticktally="likes" data-id="7">Like <span data-count></span></button>
//   <script src="https://ENGINE/like.js"></script>
//
// With data-member and data-signature, the button is a toggle.

/* global AbortSignal, Element, MutationObserver, URL, console, crypto, document, fetch, window */

(() => {
  "use strict";

  const name = "ticktally.like";

  // A second copy of the script would count each tap again.
  const loaded = Symbol.for(name);
  if (loaded in window) return;
  Object.defineProperty(window, loaded, { value: true });

  const script = /** @type {HTMLScriptElement} */ (document.currentScript);
  const counters = new URL("v1/counters/", script.src).href;
  const buttons = "[data-ticktally][data-id]";
  const defaultMaxStep = 100;
  const mostIdsRead = 100;
  const longestUrl = 4_000;
  const intervalMs = 3_000;
  const timeoutMs = 10_000;
  // The engine knows a key for ten minutes. The last is left for the request to travel.
  const retryForMs = 9 * 60_000;
  // A whole number, perhaps with a separator of thousands: 10519, 10,519 or 10 519.
  const wholeNumber = /^\s*(?:\d+|\d{1,3}([,.'\u2019\s])\d{3}(?:\1\d{3})*)\s*$/;

  /**
   * Taps that the engine has not confirmed. Their key and step never change.
   * @typedef {object} Batch
   * @property {string} url
   * @property {string} key
   * @property {number} step For a toggle, 1 to like and -1 to take the like back.
   * @property {number} expires When the engine may be about to forget the key.
   * @property {boolean} [rushed] Whether a request of `sendAll` is in flight.
   */

  /**
   * @typedef {object} Answer
   * @property {"done" | "refused" | "failed"} outcome Only what failed is worth another try.
   * @property {number} status
   * @property {number} retryAt
   * @property {any} [json]
   */

  /** @typedef {{total: number, member?: boolean}} Count */

  /**
   * @param {string} url
   * @param {RequestInit} options
   * @returns {Promise<Answer>}
   */
  async function request(url, options) {
    try {
      const response = await fetch(url, { ...options, signal: AbortSignal.timeout(timeoutMs) });
      const { ok, status, headers } = response;
      const body = await response.text();
      const retryAt = Date.now() + 1000 * (Number(headers.get("Retry-After")) || 0);
      if (ok) return { outcome: "done", status, retryAt, json: body && JSON.parse(body) };
      const failed = status >= 500 || status === 408 || status === 429;
      if (!failed) console.error(`ticktally: ${url}: ${status} ${body}`);
      return { outcome: failed ? "failed" : "refused", status, retryAt };
    } catch {
      return { outcome: "failed", status: 0, retryAt: 0 };
    }
  }

  /**
   * Changes the batches that the site's pages leave for each other. Any page may send any of them,
   * since the engine takes a key once. It is not sessionStorage, of which Firefox shows an old copy
   * to a page from the back/forward cache.
   * @param {(all: Batch[]) => Batch[]} change
   * @returns {Batch[] | undefined} Nothing if the storage is forbidden or full.
   */
  function store(change) {
    try {
      const storage = window.localStorage;
      const before = JSON.parse(storage.getItem(name) ?? "[]");
      const all = change(before).filter(({ expires }) => expires > Date.now());
      if (all.length > 0) storage.setItem(name, JSON.stringify(all));
      else storage.removeItem(name);
      return all;
    } catch {
      return undefined;
    }
  }

  /** One id of one counter, shared by all its buttons. */
  class Tally {
    /** @type {number | undefined} */
    count;
    /** @type {Batch[]} */
    batches = [];
    /** Whether `store` has every batch. */
    saved = true;
    unsent = 0;
    maxStep = defaultMaxStep;
    /** @type {Set<symbol>} The writes in flight. */
    writing = new Set();
    writeAt = 0;
    /** When to read the total. Infinity if there is no need. */
    readAt = 0;
    /** @type {symbol | undefined} The read in flight, unless its answer would be out of date. */
    reading;
    /** @type {Record<string, string>} For reads. */
    headers = {};

    /**
     * @param {string} counter
     * @param {string} id
     */
    constructor(counter, id) {
      this.id = id;
      this.url = `${counters}${encodeURIComponent(counter)}/${encodeURIComponent(id)}`;
      /** Tallies that have this in common can share a read. */
      this.readUrl = `${counters}${encodeURIComponent(counter)}?`;
    }

    /** @param {Element} button */
    tap(button) {
      const maxStep = Math.floor(Number(button.getAttribute("data-max-step")));
      this.maxStep = maxStep >= 1 ? maxStep : defaultMaxStep;
      // Until the first read, go on from the page's number. A 0 may be only a placeholder.
      this.count ??= numberOn(button) || undefined;
      if (this.count !== undefined) this.count += 1;
      this.unsent += 1;
    }

    /** @param {Count} count From a read that no write of this page overlapped. */
    learn({ total }) {
      const count = Number(total) + this.unsent;
      // The total may or may not hold a batch whose request failed.
      this.count = this.batches.length > 0 ? Math.max(this.count ?? count, count) : count;
    }

    /** @param {Element} button */
    show(button) {
      showNumber(button, this.count);
    }

    /** @param {Element} button Now stands for another id. */
    erase(button) {
      if (numberOn(button) === this.count) displayOf(button)?.replaceChildren();
    }

    /** Takes over from the page before, whose parting requests a read could overtake. */
    resume() {
      const stored = this.saved && store((all) => all);
      if (stored) this.batches = stored.filter(({ url }) => url === this.url);
      // Firefox never ends a request that was in flight when the page went into its cache.
      this.writing.clear();
      this.sendAll();
    }

    refresh() {
      this.readAt = 0;
      this.reading = undefined;
    }

    /** New taps wait for the batch before them, so that an outage does not age their key. */
    send() {
      this.dropExpired();
      if (this.writing.size > 0 || this.writeAt > Date.now()) return;
      if (this.batches.length === 0 && this.unsent > 0) this.cutBatch();
      for (const batch of this.batches) this.write(batch);
    }

    /** Nothing waits: this may be the page's last chance. */
    sendAll() {
      this.dropExpired();
      while (this.unsent > 0) this.cutBatch();
      for (const batch of this.batches.filter(({ rushed }) => !rushed)) {
        batch.rushed = true;
        this.write(batch);
      }
    }

    cutBatch() {
      const step = Math.min(this.unsent, this.maxStep);
      this.unsent -= step;
      this.addBatch(step);
    }

    /** @param {number} step */
    addBatch(step) {
      // crypto.randomUUID exists only in a secure context.
      const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
      const batch = { url: this.url, key, step, expires: Date.now() + retryForMs };
      this.batches.push(batch);
      if (!store((all) => [...all, batch])) this.saved = false;
    }

    dropExpired() {
      for (const batch of this.batches.filter(({ expires }) => expires <= Date.now())) {
        console.error(`ticktally: ${this.url}: gave up on an unconfirmed step of ${batch.step}`);
        this.drop(batch);
      }
    }

    /** @param {Batch} batch */
    drop(batch) {
      this.batches = this.batches.filter(({ key }) => key !== batch.key);
      store((all) => all.filter(({ key }) => key !== batch.key));
      this.refresh();
    }

    /** @param {Batch} batch */
    async write(batch) {
      const ticket = Symbol();
      this.reading = undefined;
      this.writing.add(ticket);
      const { outcome, retryAt } = await this.deliver(batch);
      this.writing.delete(ticket);
      this.writeAt = Math.max(this.writeAt, retryAt);
      batch.rushed = false;
      if (outcome !== "failed" && (this.batches.length > 0 || this.unsent >= this.maxStep)) {
        this.send();
      }
      showSoon();
    }

    /** @param {Batch} batch */
    async deliver(batch) {
      const answer = await request(this.url, {
        method: "POST",
        headers: { "Content-Type": "application/json", "Idempotency-Key": batch.key },
        body: JSON.stringify({ step: batch.step }),
        keepalive: true,
      });
      if (answer.outcome !== "failed") this.drop(batch);
      return answer;
    }
  }

  /** One member's like. Its one batch is the last tap, and `count` leaves the member out. */
  class Toggle extends Tally {
    /**
     * @param {string} counter
     * @param {string} id
     * @param {string} member
     * @param {string} signature
     * @param {boolean} isMember What the page says, until the engine has.
     */
    constructor(counter, id, member, signature, isMember) {
      super(counter, id);
      this.url += `/members/${encodeURIComponent(member)}`;
      this.readUrl += `member=${encodeURIComponent(member)}&`;
      this.headers = { "Ticktally-Signature": signature };
      this.isMember = isMember;
    }

    get pressed() {
      return this.batches.length > 0 ? this.batches[0].step > 0 : this.isMember;
    }

    get total() {
      return this.count === undefined ? undefined : this.count + Number(this.pressed);
    }

    tap() {
      const step = this.pressed ? -1 : 1;
      this.batches = [];
      store((all) => all.filter(({ url }) => url !== this.url));
      this.addBatch(step);
      this.send();
    }

    /** @param {Count} count */
    learn({ total, member = false }) {
      this.isMember = member;
      this.count = Number(total) - Number(member);
    }

    /** @param {Element} button */
    show(button) {
      showNumber(button, this.total);
      if (button.getAttribute("aria-pressed") !== String(this.pressed)) {
        button.setAttribute("aria-pressed", String(this.pressed));
      }
    }

    /** @param {Element} button */
    erase(button) {
      if (numberOn(button) === this.total) displayOf(button)?.replaceChildren();
      if (isPressed(button) === this.pressed) button.removeAttribute("aria-pressed");
    }

    /** @param {Batch} batch */
    async deliver(batch) {
      // An earlier request that is still in flight may undo this one, which must then go again.
      const final = this.writing.size === 1;
      const method = batch.step > 0 ? "PUT" : "DELETE";
      const answer = await request(this.url, { method, headers: this.headers, keepalive: true });
      if (answer.outcome === "done" && final) this.isMember = batch.step > 0;
      if (answer.outcome !== "failed" && final) this.drop(batch);
      return answer;
    }
  }

  /**
   * Reads tallies that have one `readUrl`, in as few requests as the limits allow.
   * @param {Tally[]} group
   * @param {symbol} reading
   */
  async function read(group, reading) {
    const url = group[0].readUrl + group.map(({ id }) => `id=${encodeURIComponent(id)}`).join("&");
    /** @param {number} size */
    const split = (size) => {
      read(group.slice(0, size), reading);
      read(group.slice(size), reading);
    };
    const half = group.length >> 1;
    if (group.length > mostIdsRead) return split(mostIdsRead);
    if (url.length > longestUrl && half > 0) return split(half);

    const { outcome, status, retryAt, json } = await request(url, { headers: group[0].headers });
    // One bad id, signature or stored value makes the engine refuse them all.
    if ([400, 403, 409].includes(status) && half > 0) return split(half);
    for (const tally of group.filter((one) => one.reading === reading)) {
      tally.reading = undefined;
      tally.readAt = outcome === "failed" ? Math.max(retryAt, Date.now() + intervalMs) : Infinity;
      if (json?.counts?.[tally.id]) tally.learn(json.counts[tally.id]);
    }
    showSoon();
  }

  /** @param {Iterable<Tally>} shown */
  function readDue(shown) {
    const reading = Symbol();
    /** @type {Map<string, Tally[]>} */
    const groups = new Map();
    for (const tally of shown) {
      // A total may or may not hold a write in flight.
      if (tally.reading || tally.writing.size > 0 || tally.readAt > Date.now()) continue;
      tally.reading = reading;
      groups.set(tally.readUrl, [...(groups.get(tally.readUrl) ?? []), tally]);
    }
    groups.forEach((group) => read(group, reading));
  }

  const attributes = ["data-ticktally", "data-id", "data-member", "data-signature"];
  /** @type {Map<string, Tally>} */
  const tallies = new Map();
  /** @type {WeakMap<Element, Tally>} */
  const lastTallies = new WeakMap();

  /** @param {Element} button */
  function tallyOf(button) {
    const values = attributes.map((attribute) => button.getAttribute(attribute) ?? "");
    const [counter, id, member, signature] = values;
    const key = JSON.stringify(values);
    let tally = tallies.get(key);
    if (lastTallies.get(button) !== tally) lastTallies.get(button)?.erase(button);
    if (!tally) {
      tally = member
        ? new Toggle(counter, id, member, signature, isPressed(button))
        : new Tally(counter, id);
      tallies.set(key, tally);
      tally.resume();
    }
    lastTallies.set(button, tally);
    return tally;
  }

  /** @param {Element} button */
  function isPressed(button) {
    return button.getAttribute("aria-pressed") === "true";
  }

  /** @param {Element} button */
  function displayOf(button) {
    return button.querySelector("[data-count]");
  }

  /** @param {Element} button */
  function numberOn(button) {
    const text = displayOf(button)?.textContent ?? "";
    return wholeNumber.test(text) ? Number(text.replace(/\D/g, "")) : NaN;
  }

  /**
   * Keeps the page's separator of thousands, and all its text while the number is unknown.
   * @param {Element} button
   * @param {number | undefined} number
   */
  function showNumber(button, number) {
    const display = displayOf(button);
    if (!display || number === undefined) return;
    const separator = display.textContent?.match(wholeNumber)?.[1] ?? "";
    const text = String(number).replace(/\B(?=(\d{3})+$)/g, separator);
    if (display.textContent !== text) display.textContent = text;
  }

  /** Shows the count on every button of the page, and reads those that are due. */
  function show() {
    const shown = Array.from(document.querySelectorAll(buttons), (button) => {
      const tally = tallyOf(button);
      tally.show(button);
      return tally;
    });
    // The rest of the page's buttons can join the read, unless they take long to arrive.
    if (document.readyState !== "loading" || window.performance.now() > intervalMs) readDue(shown);
  }

  // One pass over the page serves all the answers and changes of a frame.
  let frame = 0;
  function showSoon() {
    frame ||= window.requestAnimationFrame(() => {
      frame = 0;
      show();
    });
  }

  /** @param {Event} event */
  function buttonOf({ target }) {
    return target instanceof Element ? target.closest(buttons) : null;
  }

  /** @param {Event} event */
  function onClick(event) {
    const button = buttonOf(event);
    if (!button) return;
    tallyOf(button).tap(button);
    show();
  }

  /** @param {KeyboardEvent} event */
  function onKeyDown(event) {
    // A browser clicks for each repeat of a held Enter.
    if (event.repeat && event.key === "Enter" && buttonOf(event)) event.preventDefault();
  }

  function onInterval() {
    tallies.forEach((tally) => tally.send());
    showSoon();
  }

  function onLeave() {
    tallies.forEach((tally) => tally.sendAll());
  }

  function onReturn() {
    tallies.forEach((tally) => tally.refresh());
    showSoon();
  }

  /** @param {PageTransitionEvent} event */
  function onPageShow({ persisted }) {
    if (!persisted) return;
    takeOver();
    // The page that was left may store its last taps only after this one is shown.
    window.addEventListener("storage", onStorage, { signal: AbortSignal.timeout(intervalMs) });
  }

  /** @param {StorageEvent} event */
  function onStorage({ key }) {
    if (key === name) takeOver();
  }

  function takeOver() {
    tallies.forEach((tally) => tally.resume());
    onReturn();
  }

  // Capturing, so that a handler of the page that stops the event does not hide the tap.
  document.addEventListener("click", onClick, { capture: true });
  document.addEventListener("keydown", onKeyDown, { capture: true });
  document.addEventListener("readystatechange", show, { once: true });
  document.addEventListener("visibilitychange", () => (document.hidden ? onLeave() : onReturn()));
  window.addEventListener("pagehide", onLeave);
  window.addEventListener("pageshow", onPageShow);
  window.setInterval(onInterval, intervalMs);
  new MutationObserver(showSoon).observe(document, {
    subtree: true,
    childList: true,
    attributeFilter: attributes,
  });
  show();
})();
