#include "actors/timers/timer_commands.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "actors/deliveries/waiting.hpp"
#include "actors/keys/arm_keys.hpp"
#include "actors/timers/worklist.hpp"
#include "adapters/redis/client/client.hpp"
#include "core/async/all.hpp"
#include "core/limits.hpp"
#include "core/text/hash.hpp"
#include "core/timers/promote.hpp"
#include "core/timers/replace.hpp"
#include "core/timers/steps.hpp"

namespace ticktally::actors {
namespace {

constexpr std::size_t few_timers = 256;

struct DesiredTimer {
  std::optional<Timer> timer;
  /// What the user is told.
  std::optional<Time> due;
  /// Only the value of `timer` counts, and only if there is a stored timer to take it.
  bool only_data = false;
  /// As in `TimerRequest`.
  bool keep_data = false;
};
using DesiredTimers = std::unordered_map<std::string, DesiredTimer>;

async::Task<std::unordered_set<std::string>> find_already_fired(RuleContext& rule, int partition,
                                                                const redis::Snapshot& snapshot,
                                                                const DesiredTimers& desired) {
  const auto schedule = rule.schedule();
  std::vector<redis::NearOccurrence> near;
  for (const auto& stored : snapshot.timers) {
    if (const auto& one = desired.at(stored.id); one.timer && !one.only_data) {
      const auto& wanted = one.timer;
      const auto passed = passed_occurrence(*wanted, schedule, snapshot.now);
      const auto due = passed.value_or(wanted->due);
      if (may_have_fired_elsewhere(*wanted, due, schedule, snapshot.now)) {
        near.push_back({stored.id, due, wanted->timing.date});
      } else if (passed) {
        near.push_back({stored.id, due});
      }
    }
  }
  const auto found = co_await rule.timers.already_fired(partition, near);
  std::unordered_set<std::string> ids;
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (found[i]) {
      ids.insert(near[i].id);
    }
  }
  co_return ids;
}

/// A watched timer's key is written even if the timer stays as it is: the index may lag behind the
/// application. No key can stand for a time that has passed, so such an occurrence fires now.
void want_key(TimerUpdate& update, const StoredTimer& stored, const Schedule& schedule, Time now) {
  const auto fired_of_old = std::ssize(update.fired);
  const bool unchanged = update.timer == stored.timer;
  const bool old_is_overdue = stored.timer && stored.timer->due < now;
  if (unchanged && old_is_overdue) {
    return;
  }
  if (update.timer && update.timer->due < now) {
    promote(update, stored.id, schedule, now);
  }
  if (update.timer) {
    update.timer->key = KeyState::needs_writing;
  } else if (old_is_overdue) {
    // The old key's expiry is on its way, and without a timer would pass for that of a new key. So
    // the old timer stays for the owner to fire.
    update.timer = cancel_after_due(*stored.timer, schedule, now).timer;
    update.fired.erase(update.fired.begin(), update.fired.begin() + fired_of_old);
  }
}

/// Under load the index may lag behind a TTL that has been extended. This gives the timers that are
/// due before `limit` their keys' own times.
async::Task<> follow_keys(RuleContext& rule, std::vector<StoredTimer>& timers, Time limit) {
  std::vector<std::string> ids;
  std::vector<Timer*> doubtful;
  for (auto& [id, timer] : timers) {
    if (rule.keys && timer && timer->key == KeyState::armed && !timer->timing.date &&
        timer->due < limit) {
      ids.push_back(id);
      doubtful.push_back(&*timer);
    }
  }
  if (ids.empty()) {
    co_return;
  }
  const auto expiries = co_await rule.keys->expiries(ids);
  for (std::size_t i = 0; i < ids.size(); ++i) {
    auto& timer = *doubtful[i];
    if (expiries[i] > timer.due && *expiries[i] - timer.due <= longest_lag) {
      timer.timing.anchor = timer.due = *expiries[i];
      timer.steps = {};
    }
  }
}

/// The commit fails if `current` has changed, so a move cannot undo a cancel or another write.
void keep_stored_data(const RuleContext& rule, const StoredTimer& current, DesiredTimer& wanted) {
  if (!current.timer || current.timer->cancelled()) {
    throw Error{Fault::not_found, "the timer has ended meanwhile"};
  }
  if (wanted.timer && !rule.keys) {
    wanted.timer->value = current.timer->value;
  }
}

async::Task<> set_some(RuleContext& rule, int partition, Worklist& worklist,
                       DesiredTimers& desired) {
  auto snapshot = co_await worklist.next(rule.timers, partition);
  const auto already_fired = co_await find_already_fired(rule, partition, snapshot, desired);
  NewTimers set_again;
  for (const auto& id : already_fired) {
    set_again.emplace(id, &*desired.at(id).timer);
  }
  const auto withdrawn = co_await withdrawn_steps(rule, partition, set_again, snapshot.now);
  const auto schedule = rule.schedule();
  redis::Commit commit{partition, snapshot.version, snapshot.now};
  std::vector<StoredTimer> followed;
  if (rule.keys) {
    followed = snapshot.timers;
    co_await follow_keys(rule, followed, snapshot.now);
  }
  NewTimers may_have_deliveries;
  for (std::size_t i = 0; i < snapshot.timers.size(); ++i) {
    auto& stored = snapshot.timers[i];
    const auto& current = rule.keys ? followed[i] : stored;
    auto& one = desired.at(stored.id);
    if (one.keep_data) {
      keep_stored_data(rule, current, one);
    }
    if (one.only_data && current.timer && !current.timer->cancelled()) {
      auto value = std::move(one.timer->value);
      one.timer = current.timer;
      one.timer->value = std::move(value);
    } else if (one.only_data) {
      may_have_deliveries.emplace(stored.id, &*one.timer);
      continue;
    }
    const bool has_new_data = one.timer && (stored.timer ? stored.timer->value != one.timer->value
                                                         : one.timer->due < snapshot.now);
    if (has_new_data && (snapshot.queued > 0 || snapshot.has_letters || !schedule.is_plain())) {
      may_have_deliveries.emplace(stored.id, &*one.timer);
    }
    auto update =
        replace(current, one.timer, already_fired.contains(stored.id), schedule, snapshot.now);
    if (const auto found = withdrawn.find(stored.id); found != withdrawn.end()) {
      update.fired.insert(update.fired.end(), found->second.begin(), found->second.end());
      update.unwithdrawn = found->second;
    }
    if (update.timer) {
      one.due = shown_due(*update.timer);
    }
    if (rule.keys) {
      want_key(update, current, schedule, snapshot.now);
    }
    if (update.timer != stored.timer || !update.fired.empty() || update.last_fired ||
        wants_key(update)) {
      commit.changes.push_back({std::move(stored), std::move(update)});
    }
  }
  co_await worklist.apply(rule, commit);
  if (rule.keys) {
    co_await write_keys(rule, std::move(commit));
  }
  if (!may_have_deliveries.empty()) {
    co_await update_waiting_data(rule, partition, may_have_deliveries);
  }
}

async::Task<> set_all(RuleContext& rule, int partition, Worklist& worklist,
                      DesiredTimers& desired) {
  while (!worklist.empty()) {
    co_await set_some(rule, partition, worklist, desired);
  }
}

/// Most single requests are for an id without a timer. If nothing that has fired can bear on such a
/// timer, it needs no read, and one script serves all partitions. Returns the ids that are left.
async::Task<Worklists> insert_new(RuleContext& rule, const DesiredTimers& desired, Time now) {
  constexpr std::size_t most_value_bytes = 1024;
  const bool may_insert = !rule.keys && desired.size() <= few_timers &&
                          rule.schedule().is_plain() && rule.redis.spans_slots();
  Worklists left;
  std::map<int, std::vector<StoredTimer>> fresh;
  for (const auto& [id, one] : desired) {
    if (may_insert && one.timer && !one.only_data && !one.keep_data && one.timer->due > now &&
        !one.timer->timing.date && one.timer->value.bytes.size() <= most_value_bytes) {
      fresh[partition_of(id, redis::partitions)].push_back({id, one.timer});
    } else {
      add_to(left, id);
    }
  }
  if (fresh.empty()) {
    co_return left;
  }
  std::vector<std::string> taken;
  try {
    taken = co_await rule.timers.insert(fresh);
  } catch (const Error&) {
    if (rule.redis.spans_slots()) {
      throw;
    }
    // A proxy has refused keys of several slots.
    for (const auto& [partition, timers] : fresh) {
      std::ranges::transform(timers, std::back_inserter(taken), &StoredTimer::id);
    }
  }
  for (const auto& id : taken) {
    add_to(left, id);
  }
  for (const auto& [partition, timers] : fresh) {
    const auto due_of = [](const StoredTimer& stored) { return stored.timer->due; };
    co_await rule.announce_timer(partition, due_of(*std::ranges::min_element(timers, {}, due_of)),
                                 now);
  }
  co_return left;
}

/// The action that was asked for, or else those whose offset is the nearest to zero.
std::vector<std::string> actions_to_fire(const Schedule& schedule, const std::string& asked) {
  const auto distance = [](const Step& step) { return std::chrono::abs(step.offset.nominal()); };
  const auto least = distance(std::ranges::min(schedule.steps(), {}, distance));
  std::vector<std::string> names;
  for (const auto& step : schedule.steps()) {
    if (asked.empty() ? distance(step) == least : step.action == asked) {
      names.push_back(step.action);
    }
  }
  if (names.empty()) {
    throw Error{Fault::invalid, "action: the rule has no action of that name"};
  }
  return names;
}

}  // namespace

async::Task<std::vector<std::optional<Time>>> set_timers(
    RuleContext& rule, const std::vector<TimerRequest>& requests) {
  const auto now = co_await rule.timers.now();
  co_return co_await set_timers(rule, requests, now);
}

async::Task<std::vector<std::optional<Time>>> set_timers(RuleContext& rule,
                                                         const std::vector<TimerRequest>& requests,
                                                         Time now) {
  const auto schedule = rule.schedule();
  DesiredTimers desired;
  for (const auto& request : requests) {
    DesiredTimer one{plan_timer(request, schedule, now)};
    one.due = one.timer ? std::optional{one.timer->due} : std::nullopt;
    if (request.only_data) {
      one = {Timer{timing_of(request, now), now, request.value}, std::nullopt, true};
    }
    one.keep_data = request.keep_data;
    desired.insert_or_assign(request.id, std::move(one));
  }
  auto worklists = co_await insert_new(rule, desired, now);
  std::vector<async::Task<>> partitions;
  for (auto& [partition, worklist] : worklists) {
    partitions.push_back(set_all(rule, partition, worklist, desired));
  }
  // Large requests go a partition at a time, so that Redis has time for others in between.
  if (desired.size() <= few_timers) {
    co_await async::all(std::exchange(partitions, {}));
  }
  for (auto& task : partitions) {
    co_await std::move(task);
  }
  std::vector<std::optional<Time>> dues;
  for (const auto& request : requests) {
    dues.push_back(desired.at(request.id).due);
  }
  co_return dues;
}

async::Task<std::optional<Time>> set_timer(RuleContext& rule, TimerRequest request) {
  std::vector<TimerRequest> requests;
  requests.push_back(std::move(request));
  const auto dues = co_await set_timers(rule, requests);
  co_return dues.front();
}

async::Task<std::optional<Occurrence>> fire_timer(RuleContext& rule, std::string id,
                                                  std::string action) {
  const auto actions = actions_to_fire(rule.schedule(), action);
  const int partition = partition_of(id, redis::partitions);
  std::optional<Occurrence> fired;
  Worklist worklist;
  for (worklist.add(id); !worklist.empty();) {
    auto snapshot = co_await worklist.next(rule.timers, partition);
    const auto& timer = snapshot.timers.front().timer;
    if (!timer || timer->cancelled()) {
      co_return std::nullopt;
    }
    if (const auto fault = fault_of(*timer, rule.schedule())) {
      throw Error{Fault::conflict, *fault};
    }
    // Under the time of one of the series' own occurrences, it would have that one's event id.
    const bool taken = rule.schedule().at_or_after(timer->timing, snapshot.now) == snapshot.now;
    const auto due = taken ? snapshot.now - Duration{1} : snapshot.now;
    TimerUpdate update{timer};
    for (const auto& name : actions) {
      // By its offset or window it could be stale at once.
      update.fired.emplace_back(occurrence_of(id, *timer, due, rule.schedule(), name)).revived =
          !rule.schedule().is_plain();
    }
    fired = update.fired.front();
    redis::Commit commit{partition, snapshot.version, snapshot.now};
    commit.changes.push_back({snapshot.timers.front(), std::move(update)});
    co_await worklist.apply(rule, commit);
  }
  co_return fired;
}

async::Task<std::vector<StoredTimer>> get_timers(RuleContext& rule,
                                                 const std::vector<std::string>& ids) {
  Worklists worklists;
  std::unordered_map<std::string_view, std::size_t> positions;
  for (const auto& id : ids) {
    add_to(worklists, id);
    positions.emplace(id, positions.size());
  }
  std::vector<StoredTimer> entries(ids.size());
  for (auto& [partition, worklist] : worklists) {
    while (!worklist.empty()) {
      auto snapshot = co_await worklist.next(rule.timers, partition);
      co_await follow_keys(rule, snapshot.timers, Time::max());
      for (auto& stored : snapshot.timers) {
        const auto position = positions.at(stored.id);
        if (stored.timer && stored.timer->cancelled()) {
          stored.timer.reset();
        }
        entries[position] = std::move(stored);
      }
    }
  }
  co_return entries;
}

}  // namespace ticktally::actors
