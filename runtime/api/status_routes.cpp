#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "runtime/api/router.hpp"
#include "runtime/api/status.hpp"
#include "runtime/tree.hpp"

namespace ticktally::api {
namespace {

http::Response all_well() {
  return json_response({{"status", "ok"}});
}

async::Task<http::Response> healthz(const Call&) {
  co_return all_well();
}

async::Task<http::Response> readyz(const Call& call) {
  co_await require_ready(call.backend.services(), call.jobs);
  co_return all_well();
}

async::Task<http::Response> get_status(const Call& call) {
  auto status = co_await gather_status(call.backend.services(), call.jobs);
  status["allow"] = call.caller->allow;
  co_return json_response(status);
}

async::Task<http::Response> restart(const Call& call) {
  restart_actor(call.backend.services(), call.jobs, call.arguments[0]);
  co_return no_content();
}

async::Task<http::Response> reload(const Call& call) {
  const auto changes = co_await call.backend.reload();
  co_return json_response(
      {{"added", changes.added}, {"changed", changes.changed}, {"removed", changes.removed}});
}

}  // namespace

async::Task<> require_ready(Services& services, const Jobs& jobs) {
  redis::Command ping{"PING"};
  co_await services.redis.call(std::move(ping));
  for (const auto& [name, rule] : jobs.rules) {
    // A later scan, such as after another engine's stop, hinders no request.
    if (!rule->keys || services.has_been_ready) {
      continue;
    }
    const bool ready = co_await rule->ownership.ready();
    if (!ready || !rule->can_take_over) {
      throw Error{Fault::unavailable, fmt::format("the keys of rule {} are not scanned yet", name)};
    }
  }
  services.has_been_ready = true;
}

void restart_actor(Services& services, const Jobs& jobs, const std::string& name) {
  auto* supervisor = services.supervisor.load();
  if (supervisor == nullptr || !restart_node(*supervisor, jobs, name)) {
    throw Error{Fault::not_found, fmt::format("no actor is named \"{}\"", name)};
  }
  services.log.info(fmt::format("restarting {}, as asked", name));
}

void add_status_routes(std::vector<Route>& routes) {
  routes.push_back({"GET", "/healthz", healthz, Access::open});
  routes.push_back({"GET", "/readyz", readyz, Access::open});
  routes.push_back({"GET", "/v1/status", get_status, Access::token, RequestKind::status});
  routes.push_back({"POST", "/v1/actors/{name}/restart", restart});
  routes.push_back({"POST", "/v1/reload", reload});
}

}  // namespace ticktally::api
