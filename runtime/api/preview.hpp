#pragma once

#include <string>

#include "actors/rule_context.hpp"
#include "core/text/json.hpp"
#include "runtime/jobs.hpp"

namespace ticktally::api {

/// `[{action, due, time, local, zone}]`, soonest first: for each action, the occurrence that it
/// serves next, and when it does so, in UTC and in the timer's zone.
Json next_actions_json(const actors::RuleSettings& settings, const Timer& timer);

/// `{event, mail, warnings, next}`: what a timer will send next, after the rule's `lookup`. It is
/// for the action `name`, or else for the action that comes first. `mail` is null for any other
/// kind. `whole_event` gets the event, with the members that its JSON lacks.
async::Task<Json> preview_json(const Jobs& jobs, actors::RuleContext& rule, std::string id,
                               Timer timer, std::string name, Event* whole_event = nullptr);

}  // namespace ticktally::api
