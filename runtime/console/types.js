// The shapes of the engine's answers; see docs/http.md. Only the type checker reads this file.

/** @typedef {{rawJSON: string}} Exact A number as the engine spelt it. */

/** @typedef {number | Exact | string | null} Amount A column may also hold a time or text. */

/**
 * While Redis is down, `rules` may lack entries and `elsewhere` is missing.
 * @typedef {object} Status
 * @property {string} version
 * @property {string[]} allow
 * @property {Record<string, Rule>} rules
 * @property {Record<string, Counter>} counters
 * @property {Record<string, string>} outages
 * @property {EngineFinding[]} findings
 * @property {{rules: string[], counters: string[]}} [elsewhere]
 * @property {Actor} tree
 */

/**
 * @typedef {object} EngineFinding
 * @property {"attention" | "failure"} level
 * @property {string} subject
 * @property {string} text
 * @property {string} since
 */

/**
 * @typedef {object} Rule
 * @property {string} action
 * @property {Record<string, object>} [actions]
 * @property {string | null} repeat
 * @property {string} zone
 * @property {string | null} keys
 * @property {boolean} history
 * @property {SourceRun | null} [source] Null before its first run.
 * @property {number} timers
 * @property {number} queued
 * @property {number} backlog_age_ms
 * @property {number} dead
 * @property {boolean} paused
 * @property {boolean} [stale] Set by the console if all this is from an earlier status.
 */

/**
 * @typedef {Record<"set" | "cancelled" | "bad", number>
 *   & {time: string, full: boolean, error: string | null}} SourceRun
 */

/**
 * @typedef {object} Counter
 * @property {string[]} columns
 * @property {"hour" | "day" | "month" | null} bucket
 * @property {string | null} zone
 * @property {number} [live]
 * @property {number} [sealed]
 * @property {number | null} dead
 * @property {string | null} flush_error
 */

/**
 * @typedef {object} Actor
 * @property {string} name
 * @property {string} type
 * @property {"running" | "restarting" | "stopped"} state
 * @property {number} restarts
 * @property {string | null} last_error
 * @property {Actor[]} children
 */

/** @typedef {Record<"action" | "due" | "time" | "local" | "zone", string>} NextAction */

/**
 * @typedef {{rule: string, id: string, due: string, data: unknown, next?: NextAction[]}
 *   & Partial<Record<"date" | "at" | "zone" | "repeat" | "from" | "until", string>>} Timer
 */

/**
 * Only a list of several timers' deliveries has `id`.
 * @typedef {Record<"id" | "event" | "action" | "due" | "reason", string>
 *   & {attempts: number, next: string | null}} Waiting
 */

/** @typedef {"delivered" | "failed" | "dead" | "skipped" | "cancelled"} Outcome */

/**
 * Only a list of several timers' records has `rule` and `id`.
 * @typedef {Record<"rule" | "id" | "time" | "event" | "action" | "due" | "detail", string>
 *   & {attempt: number, outcome: Outcome}} HistoryRecord
 */

/** @typedef {{waiting: Waiting[], past: HistoryRecord[]}} TimerHistory */

/**
 * @typedef {Record<"from" | "to" | "reply_to" | "subject" | "text" | "html", string>
 *   & {cc?: string[], bcc?: string[], attachments?: {name: string}[]}} Mail
 */

/** @typedef {{event: object, mail: Mail | null, body?: object, warnings: string[]}} Preview */

/** @typedef {Record<"total" | "stored" | "pending" | "parked", Amount> & {row: boolean}} Tally */

/**
 * @typedef {{letter: string, name: string, reason: string, died: string} & (
 *   | {kind: "timer", id: string, action: string, event: string, due: string, attempts: number,
 *      data: unknown, cancelled: boolean}
 *   | {kind: "counter", id: string | null, field: string, value: Amount, outside_totals: boolean}
 * )} Letter
 */

export {};
