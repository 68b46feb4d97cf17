#pragma once

#include <caf/error.hpp>
#include <caf/sec.hpp>
#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include <ticktally/caf_compat.hpp>
#include <ticktally/event.hpp>
#include <ticktally/inspect.hpp>

namespace ticktally {
TICKTALLY_INSPECT(Event, event, rule, id, due, attempt, data, years, action, zone, reached)
}  // namespace ticktally

TICKTALLY_BEGIN_MESSAGES(ticktally_handler, 30)
TICKTALLY_PUBLIC_MESSAGE(ticktally_handler, ticktally::Event)
TICKTALLY_END_MESSAGES(ticktally_handler)

namespace ticktally {

/// The host's actor that receives the events of an `actor` action: `(Event) -> result<void>`. An
/// error, or no answer within the action's timeout, is a failed attempt. `reject_event` and
/// `try_again_in` are two errors that say more. The actor may accept other messages too.
using Handler = caf::typed_actor<compat::Takes<Event>>;

/// A handler's answer: no attempt can work, so the event becomes a dead letter at once.
inline caf::error reject_event(std::string reason) {
  return caf::make_error(caf::sec::runtime_error, false, std::int64_t{0}, std::move(reason));
}

/// A handler's answer: the next attempt is to come after `delay`, in place of the rule's backoff.
/// It spends an attempt, and holds back no other event.
inline caf::error try_again_in(Duration delay, std::string reason) {
  return caf::make_error(caf::sec::runtime_error, true, std::int64_t{delay.count()},
                         std::move(reason));
}

/// The host's handlers, by the names that rules give in their `actor` action.
using Handlers = std::map<std::string, Handler, std::less<>>;

}  // namespace ticktally
