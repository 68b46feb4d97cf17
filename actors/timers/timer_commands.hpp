#pragma once

#include <optional>
#include <string>
#include <vector>

#include "actors/rule_context.hpp"
#include "core/async/task.hpp"
#include "core/timers/timer_request.hpp"

/// What users do to timers, through the API, a handle or a command. Any engine or process may,
/// whoever owns the rule. After a failure it is safe to do it again.
namespace ticktally::actors {

/// For each request, when it is due. One that has no occurrence left only cancels the timer of its
/// id, and gives none. Of two requests with one id, the later wins. A delivery that waits takes the
/// new data if the new timer has that same occurrence.
/// @throws Error, with nothing written, if `plan_timer` refuses one.
async::Task<std::vector<std::optional<Time>>> set_timers(RuleContext& rule,
                                                         const std::vector<TimerRequest>& requests);
/// For a caller that knows Redis's time. `now` must not be behind that.
async::Task<std::vector<std::optional<Time>>> set_timers(RuleContext& rule,
                                                         const std::vector<TimerRequest>& requests,
                                                         Time now);

async::Task<std::optional<Time>> set_timer(RuleContext& rule, TimerRequest request);

/// Queues one extra occurrence of a timer, due now, and leaves the timer as it is. Returns that
/// occurrence; none if there is no such timer. Without an `action`, it is for the actions whose
/// offset is the nearest to zero, and the first of them is returned.
async::Task<std::optional<Occurrence>> fire_timer(RuleContext& rule, std::string id,
                                                  std::string action = {});

/// The timer, if any, of each of these distinct ids, in their order.
async::Task<std::vector<StoredTimer>> get_timers(RuleContext& rule,
                                                 const std::vector<std::string>& ids);

}  // namespace ticktally::actors
