#pragma once

#include <string>

#include "core/async/task.hpp"
#include "core/text/json.hpp"
#include "runtime/services.hpp"

/// What the routes and the engine's C++ handle both tell of the engine, and do to it.
namespace ticktally::api {

/// The body of `/v1/status`. It is of most use when something is down, so an outage is part of it.
async::Task<Json> gather_status(Services& services, const Jobs& jobs);

/// The body of `/metrics`.
async::Task<std::string> gather_metrics(Services& services, const Jobs& jobs);

/// @throws Error that says why the engine is not ready.
async::Task<> require_ready(Services& services, const Jobs& jobs);

/// @throws Error if no actor has that name.
void restart_actor(Services& services, const Jobs& jobs, const std::string& name);

}  // namespace ticktally::api
