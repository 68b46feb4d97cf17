#include "actors/keys/rule_io.hpp"

#include <fmt/core.h>

#include "actors/keys/arm_keys.hpp"
#include "core/deliveries/outcome.hpp"
#include "core/timers/promote.hpp"
#include "core/timers/suspend.hpp"

namespace ticktally::actors {
namespace {

/// Lets a small commit of a stream rule skip the queue, which spares Redis a lease and a
/// settlement. For a large one, a batch in the queue costs less than an XADD from Lua for each
/// occurrence.
void offer_to_stream(const RuleContext& rule, redis::Commit& commit) {
  constexpr std::size_t most_occurrences = 32;
  const auto settings = rule.settings();
  const auto* stream = std::get_if<StreamAction>(&settings->rule.action);
  std::size_t count = 0;
  for (const auto& change : commit.changes) {
    count += change.update.fired.size();
  }
  if (stream == nullptr || !settings->schedule.is_plain() || !settings->rule.lookup.empty() ||
      count == 0 || count > most_occurrences || commit.stream) {
    return;
  }
  const auto stale_after = settings->rule.stale_after.value_or(Duration::max());
  try {
    for (auto& change : commit.changes) {
      change.events.clear();
      for (const auto& occurrence : change.update.fired) {
        if (commit.now - occurrence.due > stale_after) {
          return;
        }
        change.events.push_back(event_of(occurrence, rule));
      }
    }
    commit.stream = *stream;
  } catch (const std::exception&) {
    return;  // The dispatcher makes a dead letter of damaged data.
  }
}

void count_appended(RuleContext& rule, const redis::Commit& commit,
                    const redis::Committed& result) {
  for (std::size_t i = 0; i < commit.changes.size(); ++i) {
    if (std::ranges::find(result.stale, i) != result.stale.end()) {
      continue;
    }
    for (const auto& event : commit.changes[i].events) {
      ++rule.metrics.delivered;
      rule.metrics.lateness.observe(result.now.value_or(event.due) - event.due);
      if (rule.log.shows(LogLevel::debug)) {
        rule.log.with("id", event.id)
            .with("event", event.event)
            .write(LogLevel::debug, "attempt 1 delivered");
      }
    }
  }
  rule.history_grew = true;
}

}  // namespace

async::Task<std::optional<redis::Snapshot>> RuleIo::read_due(Duration ahead, std::size_t skip) {
  const auto most = co_await admission_.due_to_read();
  if (most == 0) {
    co_return std::nullopt;
  }
  auto snapshot = co_await rule_.timers.read_due(partition_, most, ahead, skip);
  rule_.note_queue_length(partition_, snapshot.queued);
  co_return snapshot;
}

async::Task<redis::Committed> RuleIo::commit(redis::Commit& commit) {
  offer_to_stream(rule_, commit);
  auto committed = co_await rule_.timers.commit(commit);
  if (committed.full) {
    admission_.memory_full();
  }
  if (committed.queued) {
    rule_.note_queue_length(partition_, *committed.queued);
  }
  rule_.offer_room();
  if (committed.appended) {
    count_appended(rule_, commit, committed);
  } else if (committed.queued) {
    rule_.announce_deliveries(commit);
  }
  co_return committed;
}

TimerUpdate RuleIo::give_up_on(const StoredTimer& stored, const std::exception& error, Time now) {
  const auto fault = stored.timer ? fault_of(*stored.timer, rule_.schedule()) : std::nullopt;
  const auto reason = as_reason(fault.value_or(error.what()));
  ++rule_.metrics.dead;
  rule_.log.with("id", stored.id)
      .repeated(LogLevel::error, "suspended",
                "it is a dead letter, and its timer is suspended: " + reason);
  return suspend(stored, reason, rule_.keys.has_value(), rule_.schedule(), now);
}

void RuleIo::failed(const Error& error) {
  if (error.fault() != Fault::unavailable) {
    rule_.log.recurring(error.what());
  }
}

KeyPolicy RuleIo::policy() const {
  return rule_.key_policy;
}

bool RuleIo::may_lag() const {
  const auto schedule = rule_.schedule();
  const auto comes_early = [](const Step& step) {
    return step.offset.nominal() < Duration::zero();
  };
  // The index then holds the time of an action, to which a new TTL cannot be compared.
  if (schedule.window() || std::ranges::any_of(schedule.steps(), comes_early)) {
    return false;
  }
  return !rule_.shared.may_evict || policy().cancel_on_evict;
}

bool RuleIo::expiry_may_be_deletion() const {
  return rule_.shared.expiry_may_be_deletion;
}

std::function<bool(const std::string&)> RuleIo::hearing() const {
  return [heard = rule_.shared.feed.heard(), &pattern = rule_.keys->matcher().pattern()](
             const std::string& id) { return heard.all() || heard.hears(pattern.fill(id)); };
}

bool RuleIo::is_in(const Slots& slots, const std::string& id) const {
  const auto slot = redis::slot_of(rule_.keys->matcher().pattern().fill(id));
  return slots[static_cast<std::size_t>(slot)];
}

void RuleIo::count(Tally tally, std::size_t count) {
  auto& metrics = rule_.metrics;
  switch (tally) {
    case Tally::spilled:
      metrics.spilled_events += count;
      break;
    case Tally::without_value:
      metrics.without_value += count;
      break;
    case Tally::evicted:
      metrics.evicted_keys += count;
  }
}

void RuleIo::log_verdict(const std::string& id, const std::string& text) {
  rule_.log.with("id", id).write(LogLevel::debug, text);
}

async::Task<> RuleIo::barrier() {
  const auto heard = co_await rule_.shared.feed.barrier();
  if (heard.masters.empty()) {
    throw Error{Fault::unavailable, "not subscribed"};
  }
}

async::Task<redis::KeyReadings> RuleIo::read_keys(Ids ids) {
  return calls_.read(std::move(ids));
}

async::Task<redis::Snapshot> RuleIo::read(const Ids& ids, bool with_spill) {
  auto snapshot = co_await rule_.timers.read(partition_, ids, with_spill);
  rule_.note_queue_length(partition_, snapshot.queued);
  co_return snapshot;
}

async::Task<std::vector<redis::ListPosition>> RuleIo::list(redis::ListPosition after) {
  return rule_.timers.list(partition_, std::move(after), redis::TimerStore::batch);
}

async::Task<std::vector<std::optional<Time>>> RuleIo::due_times(const Ids& ids) {
  return rule_.timers.due_times(partition_, ids);
}

async::Task<std::vector<std::optional<Time>>> RuleIo::expiries(const Ids& ids) {
  return rule_.keys->expiries(ids);
}

async::Task<std::vector<bool>> RuleIo::restore(std::vector<StoredTimer> timers, Time deadline) {
  return calls_.restore({std::move(timers), deadline});
}

async::Task<> RuleIo::withdraw_orphans(std::vector<StoredTimer> timers) {
  return actors::withdraw_orphans(rule_, std::move(timers));
}

async::Task<redis::Inheritance> RuleIo::fence(std::int64_t epoch) {
  auto found = co_await rule_.events.fence(partition_, epoch);
  rule_.ownership.note_fence(found.epoch);
  co_return found;
}

async::Task<bool> RuleIo::spill(const redis::Spill& spill) {
  return rule_.events.spill(partition_, spill);
}

async::Task<redis::IdPage> RuleIo::spilled_ids(std::string cursor) {
  return rule_.events.spilled_ids(partition_, std::move(cursor));
}

async::Task<bool> RuleIo::trim_journal(std::int64_t epoch, EventPosition kept_from) {
  return rule_.events.trim_journal(partition_, epoch, kept_from);
}

}  // namespace ticktally::actors
