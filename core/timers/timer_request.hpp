#pragma once

#include <optional>
#include <string>

#include "core/calendar/schedule.hpp"
#include "core/timers/timer.hpp"

namespace ticktally {

/// A timer as a user asks for it, through the API or a row of an import.
struct TimerRequest {
  std::string id;
  /// Exactly one of `in`, `at` and `date` is set. With a cron line as the repeat, none need be.
  std::optional<Duration> in;
  std::optional<Time> at;
  std::optional<Date> date;
  std::string zone;
  std::string repeat;
  std::optional<Time> from;
  std::optional<Time> until;
  /// Set when an export is imported: the time at which the timer was next due.
  std::optional<Time> due;
  Value value;
  /// Set by a source: of a `date` or an `at`, the occurrences before this time do not fire.
  std::optional<Time> earliest;
  /// Set by a source for a row whose time is as before: the timer, if there still is one, and its
  /// deliveries take the value, and nothing else changes.
  bool only_data = false;
  /// Moves a timer that exists. Without watched keys the stored value stays, whatever `value` is.
  bool keep_data = false;
};

Timing timing_of(const TimerRequest& request, Time now);

/// The timer that a request creates at `now`; none if the timer would have no occurrence left.
/// @throws Error whose text starts with the name of the invalid member and a colon.
std::optional<Timer> plan_timer(const TimerRequest& request, const Schedule& schedule, Time now);

}  // namespace ticktally
