#include "runtime/calls/timer_calls.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/trim.hpp>

#include "actors/sources/source.hpp"
#include "actors/timers/cancel.hpp"
#include "adapters/redis/timers/timer_search.hpp"
#include "core/limits.hpp"
#include "runtime/calls/checked_id.hpp"

namespace ticktally::calls {
namespace {

Error no_timer(const actors::RuleContext& rule, const std::string& id) {
  return {Fault::not_found, fmt::format("rule {} has no timer \"{}\"", rule.name, id)};
}

Error no_occurrence() {
  return {Fault::invalid, "the timer has no occurrence left: see its date, repeat, from and until"};
}

async::Task<std::vector<redis::ListPosition>> find_positions(actors::RuleContext& rule,
                                                             const TimerFilter& filter,
                                                             redis::ListPosition after,
                                                             std::size_t most) {
  const auto part = boost::trim_copy(filter.part);
  if (part.size() > limits::id_bytes) {
    throw Error{Fault::invalid, fmt::format("q: {} bytes at most", limits::id_bytes)};
  }
  after = std::max(after, redis::ListPosition{filter.due_after.value_or(Time{})});
  auto listing = part.empty() ? rule.timers.list(after, most)
                              : redis::search_timers(rule.redis, rule.layout, part, after, most);
  auto positions = co_await std::move(listing);
  std::erase_if(positions, [&](const auto& position) {
    return position.time >= filter.due_before.value_or(Time::max());
  });
  co_return positions;
}

async::Task<Value> present_value(actors::RuleContext& rule, std::string id) {
  if (rule.keys && !rule.settings()->rule.keep_value) {
    throw Error{Fault::conflict,
                "the rule keeps no copy of its keys' values: give the key a new TTL instead"};
  }
  auto stored = co_await find_timer(rule, id);
  if (!rule.keys) {
    co_return std::move(stored.value);
  }
  // The index's copy of the key's value may be old or missing.
  const std::vector ids{id};
  auto readings = co_await rule.keys->read(ids, true);
  auto& key = readings.keys.at(0);
  if (!key) {
    throw Error{Fault::unavailable, "the timer's key cannot be read"};
  }
  if (key->oversized || (key->exists && !key->expires)) {
    throw Error{Fault::conflict,
                "the key's value cannot be copied: give the key a new TTL instead"};
  }
  if (key->exists) {
    stored.value = std::move(key->value);
  }
  co_return std::move(stored.value);
}

}  // namespace

void require_occurrence(const TimerRequest& request, const Schedule& schedule) {
  const auto now = async::wall_time();
  if (!plan_timer(request, schedule, now)) {
    throw no_occurrence();
  }
}

void check_batch_size(std::size_t timers) {
  if (timers > limits::batch_items) {
    throw Error{Fault::too_large, fmt::format("{} timers at most", limits::batch_items)};
  }
}

Timer timer_as_set(const TimerRequest& request, std::optional<Time> due) {
  if (!due) {
    throw no_occurrence();
  }
  const Timing timing{request.in && !request.from ? *due : request.at.value_or(Time{}),
                      request.date,
                      request.zone,
                      request.repeat,
                      request.from,
                      request.until};
  return {timing, *due, request.value};
}

async::Task<Timer> find_timer(actors::RuleContext& rule, std::string id) {
  const std::vector ids{id};
  const auto entries = co_await actors::get_timers(rule, ids);
  const auto& timer = entries.front().timer;
  if (!timer) {
    throw no_timer(rule, id);
  }
  co_return *timer;
}

async::Task<Timer> move_timer(actors::RuleContext& rule, TimerRequest request) {
  if (request.value.kind != Value::Kind::none) {
    throw Error{Fault::invalid, "data: it cannot go with keep_data"};
  }
  auto value = co_await present_value(rule, request.id);
  request.value = std::move(value);
  request.keep_data = true;
  const auto due = co_await actors::set_timer(rule, request);
  co_return timer_as_set(request, due);
}

async::Task<CancelCounts> cancel_timer(actors::RuleContext& rule, std::string id, bool keep_due) {
  std::vector ids{id};
  const auto counts = co_await actors::cancel_timers(rule, std::move(ids), keep_due);
  if (counts.cancelled == 0) {
    throw no_timer(rule, id);
  }
  co_return counts;
}

async::Task<CancelCounts> cancel_timers(actors::RuleContext& rule, std::vector<std::string> ids,
                                        bool keep_due) {
  check_batch_size(ids.size());
  for (const auto& id : ids) {
    checked_id(id);
  }
  return actors::cancel_timers(rule, std::move(ids), keep_due);
}

async::Task<Event> fire_timer(actors::RuleContext& rule, std::string id, std::string action) {
  const auto fired = co_await actors::fire_timer(rule, id, action);
  if (!fired) {
    throw no_timer(rule, id);
  }
  rule.log.with("id", id).info("fired, as asked");
  co_return actors::event_of(*fired, rule);
}

async::Task<SyncCounts> sync_source(actors::RuleContext& rule, bool force) {
  const auto report = co_await rule.source->run_now(force);
  if (report.held_back > 0) {
    throw Error{Fault::conflict,
                fmt::format("the source would cancel {} timers, which is over max_cancel, and has "
                            "cancelled none; force the run if that is right",
                            report.held_back)};
  }
  co_return report.counts;
}

async::Task<> set_paused(actors::RuleContext& rule, bool paused) {
  if (paused) {
    co_await rule.queue_of("").deliveries.pause(async::wall_time());
  } else {
    const auto queues = co_await rule.all_queues();
    for (auto* queue : queues) {
      co_await queue->deliveries.resume();
    }
    co_await rule.hint();
  }
  rule.log.info(paused ? "paused" : "resumed");
}

async::Task<EntryPage> list_timers(actors::RuleContext& rule, TimerFilter filter, Paging paging) {
  constexpr std::size_t at_once = 50;
  const auto positions =
      co_await find_positions(rule, filter, paging.start.position, paging.limit + 1);
  const auto wanted = std::min(paging.limit, positions.size());
  EntryPage page;
  std::size_t done = 0;
  for (std::size_t bytes = 0; done < wanted && bytes < page_bytes;) {
    std::vector<std::string> ids;
    for (; done < wanted && ids.size() < at_once; ++done) {
      ids.push_back(positions[done].member);
    }
    auto entries = co_await actors::get_timers(rule, ids);
    for (auto& entry : entries) {
      if (entry.timer) {
        bytes += entry.timer->value.bytes.size();
        page.entries.push_back(std::move(entry));
      }
    }
  }
  if (done < positions.size()) {
    page.next = cursor_text({"", positions[done - 1]});
  }
  co_return page;
}

}  // namespace ticktally::calls
