// Requests to the engine.

import { parseJson } from "./json.js";
import { currentToken, noteRefusal } from "./token.js";

const timeoutMs = 15_000;

/** The most items that the console reads of one list, to search them. */
export const searchBound = 5_000;

/** Why a request failed, in words for the operator. */
export class Problem extends Error {
  /**
   * @param {string} message
   * @param {number} [status] 0 if no answer came; 400 also if the console itself refuses.
   */
  constructor(message, status = 400) {
    super(message);
    this.status = status;
  }

  /** Whether a write may have been made all the same, or may yet be. */
  get uncertain() {
    return this.status === 0 || this.status >= 500;
  }
}

/**
 * A browser resolves dots even if they are percent-encoded, and would reach another route.
 * @param {string} name
 */
export function fitsInPath(name) {
  return !["", ".", ".."].includes(name);
}

/** @param {string} name */
function segment(name) {
  if (fitsInPath(name)) return encodeURIComponent(name);
  throw new Problem(`A browser cannot put “${name}” in a path. Use the ticktally command.`);
}

/**
 * @param {Response} response
 * @param {string} body
 */
function problemOf({ status, headers }, body) {
  const explained = headers.get("Content-Type")?.startsWith("application/problem+json");
  return new Problem(
    explained ? JSON.parse(body).detail : `The answer was HTTP ${status}.`,
    status,
  );
}

/**
 * Gives the parsed body if it is JSON, and else its text. Throws a `Problem`.
 * @param {"GET" | "PUT" | "POST" | "DELETE"} method
 * @param {string[]} path Its segments, not encoded. It is relative, so a proxy may add a prefix.
 * @param {Record<string, string>} [query]
 * @param {object} [content]
 * @returns {Promise<any>}
 */
export async function request(method, path, query = {}, content) {
  // The engine reads a plus as a plus.
  const search = String(new URLSearchParams(query)).replaceAll("+", "%20");
  const url = path.map(segment).join("/") + (search && `?${search}`);
  const token = currentToken();
  const signal = AbortSignal.timeout(timeoutMs);
  try {
    const response = await fetch(url, {
      method,
      headers: {
        ...(token && { Authorization: `Bearer ${token}` }),
        // The engine then logs the change, with the token's name.
        ...(method !== "GET" && { "Ticktally-Operator": "console" }),
        ...(content && { "Content-Type": "application/json" }),
      },
      body: content && JSON.stringify(content),
      cache: "no-store",
      signal,
    });
    const body = await response.text();
    if (response.status === 401) noteRefusal(token, "unknown");
    if (response.status === 403 && method === "GET" && token) noteRefusal(token, "cannot read");
    if (!response.ok) throw problemOf(response, body);
    const isJson = response.headers.get("Content-Type")?.startsWith("application/json");
    return isJson ? parseJson(body) : body;
  } catch (error) {
    if (error instanceof Problem) throw error;
    throw new Problem(
      signal.aborted ? `No answer came in ${timeoutMs / 1000} s.` : "The connection failed.",
      0,
    );
  }
}

/**
 * Like a GET, but gives null for what does not exist.
 * @param {string[]} path
 * @param {Record<string, string>} [query]
 */
export function readIfAny(path, query) {
  return request("GET", path, query).catch((problem) => {
    if (problem.status === 404) return null;
    throw problem;
  });
}

/**
 * Reads the pages of a list until it ends or `searchBound` is reached.
 * @param {string[]} path
 * @param {Record<string, string>} query
 * @param {string} member The one that holds a page's items.
 * @returns {Promise<{items: any[], partial: boolean}>}
 */
export async function readList(path, query, member) {
  const items = [];
  let cursor = "";
  do {
    const limit = String(Math.min(1_000, searchBound - items.length));
    const page = await request("GET", path, { ...query, limit, cursor });
    items.push(...page[member]);
    cursor = page.next;
  } while (cursor && items.length < searchBound);
  return { items, partial: Boolean(cursor) };
}
