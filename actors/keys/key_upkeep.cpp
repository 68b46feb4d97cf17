#include <algorithm>

#include "actors/keys/key_worker.hpp"
#include "core/text/hash.hpp"
#include "core/timers/pace.hpp"

namespace ticktally::actors {

async::Instant KeyWorker::start_upkeep(async::Instant now) {
  auto& term = *term_;
  auto& keys = term.keys;
  auto next = never;
  const auto has_come = [&](async::Instant time) {
    next = time > now ? std::min(next, time) : next;
    return time <= now;
  };

  // Restored keys are recorded a few at a time, which spares Redis a script for each.
  if (!term.arming.empty() && jobs_.arm == 0) {
    term.arm_at = term.arm_at.value_or(next_beat(now, Duration{100}));
    if (term.arming.size() >= batch / 8 || term.large_values || upcoming.is_cut_short() ||
        has_come(*term.arm_at)) {
      term.arm_at.reset();
      start(jobs_.arm, record_restores());
    }
  }
  if (keys.size(Queue::unreachable) > 0 && has_come(term.retry_unreachable_at)) {
    term.retry_unreachable_at = now + Duration{200};
    keys.retry_unreachable(io_.hearing());
    next = now;
  }
  if (keys.bytes() > memory_ && keys.size() > keys.size(Queue::held) && jobs_.spill == 0) {
    start(jobs_.spill, spill());
  }
  const bool wants_work = keys.size(Queue::ready) < batch && keys.bytes() <= memory_ / 2;
  if (term.has_spill && wants_work && jobs_.unspill + jobs_.spill == 0 &&
      has_come(term.unspill_at)) {
    start(jobs_.unspill, unspill());
  }
  if (const auto wanted = inbox_.scans().wanted; std::exchange(term.walking, wanted) != wanted) {
    term.walk_from.emplace();
    term.doubt_spill();
  }
  if (term.walk_from && keys.size(Queue::ready) < batch && jobs_.walk == 0) {
    start(jobs_.walk, walk_index());
  }
  if (term.has_journal && jobs_.trim == 0 && has_come(term.trim_at)) {
    term.trim_at = next_beat(now, std::chrono::seconds{1});
    start(jobs_.trim, trim_journal());
  }
  return next;
}

async::Instant KeyWorker::start_skimming(async::Instant now) {
  auto& term = *term_;
  const auto waiting = term.keys.size(Queue::refreshed);
  if (waiting == 0 || jobs_.skim > 0) {
    return never;
  }
  term.skim_at = term.skim_at.value_or(next_beat(now, Duration{100}));
  if (waiting<batch&& * term.skim_at> now) {
    return *term.skim_at;
  }
  term.skim_at.reset();
  start(jobs_.skim, skim_refreshes());
  return never;
}

/// Lets go of the keys whose new TTL needs no write, and passes the others on to a round.
async::Task<> KeyWorker::skim_refreshes() {
  auto& keys = term_->keys;
  const auto ids = keys.hold_oldest(Queue::refreshed, 2 * batch);
  std::vector<KeyEventLog> taken;
  for (const auto& id : ids) {
    taken.push_back(keys.take(id));
  }
  std::vector<std::optional<Time>> stored;
  std::vector<std::optional<Time>> expiries;
  std::optional<Error> failure;
  try {
    stored = co_await io_.due_times(ids);
    expiries = co_await io_.expiries(ids);
    co_await io_.barrier();
    co_await catch_up();
  } catch (const Error& error) {
    failure = error;
  }
  const auto now = redis_now();
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const auto& news = keys.news(ids[i]);
    if (failure || !stored[i] || !expiries[i] || !may_lag(*stored[i], *expiries[i], now) ||
        (news.events() > 0 && !news.only_retimed())) {
      keys.put_back(ids[i], std::move(taken[i]));
    }
    keys.release(ids[i], Queue::refreshed);
  }
  if (failure) {
    throw Error{*failure};
  }
}

/// Moves the events of the keys that have waited longest to Redis. A round reads them with the
/// key's timer, so none is ever judged without them.
async::Task<> KeyWorker::spill() {
  auto& term = *term_;
  redis::Spill spill{term.ownership.epoch, random_id()};
  std::size_t events = 0;
  for (const auto queue : {Queue::unreachable, Queue::ready, Queue::refreshed}) {
    for (auto& id : term.keys.hold_oldest(queue, 2 * batch - spill.ids.size())) {
      events += static_cast<std::size_t>(spill.events.emplace_back(term.keys.take(id)).events());
      spill.ids.push_back(std::move(id));
    }
  }
  term.has_spill = term.has_journal = true;
  ++term.spills;
  bool stored = spill.ids.empty();
  while (!stored && may_retry()) {
    try {
      stored = co_await io_.spill(spill);
      term.refused |= !stored;
    } catch (const Error& error) {
      io_.failed(error);
    }
    if (!stored) {
      co_await async::sleep(Duration{200});
    }
  }
  for (std::size_t i = 0; i < spill.ids.size(); ++i) {
    if (!stored) {
      term.keys.put_back(spill.ids[i], std::move(spill.events[i]));
    }
    term.keys.release(spill.ids[i]);
  }
  io_.count(KeyIo::Tally::spilled, stored ? events : 0);
}

/// Gives some of the keys with spilled events to the rounds.
async::Task<> KeyWorker::unspill() {
  auto& term = *term_;
  const auto spills = term.spills;
  const bool from_start = term.spill_cursor.empty();
  auto page = co_await io_.spilled_ids(term.spill_cursor);
  const auto hears = io_.hearing();
  for (auto& id : page.ids) {
    if (hears(id)) {
      term.keys.note({std::move(id)});
    }
  }
  term.spill_cursor = std::move(page.cursor);
  if (term.spill_cursor.empty()) {
    term.has_spill = !from_start || !page.ids.empty() || spills != term.spills;
    term.unspill_at = scope.clock().now() + Duration{100};
  }
}

/// Has the next timers compared with their keys. Those that are due soonest come first: a timer
/// whose key was deleted in a gap is cancelled only if that is found out before it is due.
async::Task<> KeyWorker::walk_index() {
  auto& term = *term_;
  const auto scan = term.walking;
  const auto slots = inbox_.scans().slots;
  auto timers = co_await io_.list(*term.walk_from);
  if (scan != term.walking) {
    co_return;
  }
  term.walk_from = timers.empty() ? std::nullopt : std::optional{timers.back()};
  for (auto& timer : timers) {
    if (io_.is_in(*slots, timer.member)) {
      term.keys.note({std::move(timer.member)});
    }
  }
}

async::Task<> KeyWorker::trim_journal() {
  auto& term = *term_;
  const auto kept_from = inbox_.kept_from();
  if (kept_from > term.inherited.latest()) {
    term.inherited = {};
  }
  const bool was_in_use = term.keys.size() > 0;
  term.has_journal = false;
  try {
    const bool left = co_await io_.trim_journal(term.ownership.epoch, kept_from);
    term.has_journal |= left || was_in_use;
  } catch (const Error&) {
    term.has_journal = true;
    throw;
  }
}

}  // namespace ticktally::actors
