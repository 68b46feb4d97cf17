#pragma once

#include <optional>
#include <string>
#include <vector>

#include "actors/timers/timer_commands.hpp"
#include "core/text/blame.hpp"
#include "runtime/calls/paging.hpp"

/// What the routes and the C++ handle both do with timers. Each of these may throw `Error`.
namespace ticktally::calls {

/// Refuses a request that is invalid, or makes a timer that would never fire.
void require_occurrence(const TimerRequest& request, const Schedule& schedule);

void check_batch_size(std::size_t timers);

/// The request that `read` makes of each element.
template <class Elements, class Read>
std::vector<TimerRequest> read_batch(const Elements& elements, const Read& read) {
  check_batch_size(elements.size());
  std::vector<TimerRequest> requests;
  for (const auto& element : elements) {
    requests.push_back(
        blaming("element " + std::to_string(requests.size()), [&] { return read(element); }));
  }
  return requests;
}

/// The timer that a request has made, given what `set_timers` returned for it.
Timer timer_as_set(const TimerRequest& request, std::optional<Time> due);

async::Task<Timer> find_timer(actors::RuleContext& rule, std::string id);

/// Gives a timer that exists the request's times. Its value stays, with its Redis type.
async::Task<Timer> move_timer(actors::RuleContext& rule, TimerRequest request);

/// Fails if the id has nothing to cancel.
async::Task<CancelCounts> cancel_timer(actors::RuleContext& rule, std::string id, bool keep_due);
async::Task<CancelCounts> cancel_timers(actors::RuleContext& rule, std::vector<std::string> ids,
                                        bool keep_due);

/// The event of the extra occurrence.
async::Task<Event> fire_timer(actors::RuleContext& rule, std::string id, std::string action);

async::Task<SyncCounts> sync_source(actors::RuleContext& rule, bool force);

async::Task<> set_paused(actors::RuleContext& rule, bool paused);

struct EntryPage {
  /// Each has a timer.
  std::vector<StoredTimer> entries;
  /// Empty on the last page.
  std::string next;
};

struct TimerFilter {
  /// Part of the id, in any letter case.
  std::string part;
  /// Due at or after the one, and before the other.
  std::optional<Time> due_after;
  std::optional<Time> due_before;
};

async::Task<EntryPage> list_timers(actors::RuleContext& rule, TimerFilter filter, Paging paging);

}  // namespace ticktally::calls
