#include "runtime/api/router.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <optional>

#include "actors/timers/timer_commands.hpp"
#include "runtime/api/auth.hpp"
#include "runtime/api/cors.hpp"
#include "runtime/api/public_limits.hpp"

namespace ticktally::api {
namespace {

/// What stands for the path's `{name}` segments, if the target matches it.
std::optional<std::vector<std::string>> match(std::string_view path,
                                              const std::vector<std::string>& segments) {
  std::vector<std::string> arguments;
  for (const auto& segment : segments) {
    if (path.empty()) {
      return std::nullopt;
    }
    const auto wanted = path.substr(1, path.find('/', 1) - 1);
    path.remove_prefix(1 + wanted.size());
    if (wanted.starts_with('{') && !segment.empty()) {
      arguments.reserve(segments.size());
      arguments.push_back(segment);
    } else if (wanted != segment) {
      return std::nullopt;
    }
  }
  return path.size() <= 1 ? std::optional{std::move(arguments)} : std::nullopt;
}

bool is_open(const Route& route, const std::vector<std::string>& arguments, const Config& config) {
  if (route.access != Access::public_counter) {
    return route.access == Access::open;
  }
  const auto counter = config.counters.find(arguments.at(0));
  return counter != config.counters.end() && counter->second.is_public;
}

int status_of(Fault fault) {
  switch (fault) {
    case Fault::invalid:
      return 400;
    case Fault::too_large:
      return 413;
    case Fault::not_found:
      return 404;
    case Fault::conflict:
      return 409;
    default:
      return 503;
  }
}

http::Response with_header(http::Response response, std::string name, std::string value) {
  response.headers.emplace_back(std::move(name), std::move(value));
  return response;
}

/// The body of a request to set timers has their data, which stays out of the log.
void log_change(const Call& call, int status) {
  const auto& request = call.request;
  const bool lists_names = request.method == "DELETE" || request.target.starts_with("/v1/dead");
  const auto& name = call.caller->name;
  call.backend.services().log.info(fmt::format(
      "a change by {}, answered with {}: {} {}{}{}",
      name.empty() ? "a local caller" : "token " + name, status, request.method, request.target,
      lists_names && !request.body.empty() ? " " : "", lists_names ? request.body : ""));
}

}  // namespace

async::Task<std::optional<Time>> Backend::set_timer(actors::RuleContext& rule,
                                                    TimerRequest request) {
  return actors::set_timer(rule, std::move(request));
}

TokenScope scope_of(const Route& route) {
  if (route.method == "GET") {
    return TokenScope::read;
  }
  if (route.path.starts_with("/v1/counters/")) {
    return TokenScope::counters;
  }
  return route.path.starts_with("/v1/timers/") ? TokenScope::timers : TokenScope::admin;
}

bool is_operators_change(const Routed& routed) {
  const auto& [route, call] = routed;
  const auto scope = scope_of(route);
  return call.trusted && scope != TokenScope::read &&
         (scope == TokenScope::admin || route.path.ends_with("/fire") ||
          !call.request.header("Ticktally-Operator").empty());
}

const std::vector<Route>& routes() {
  static const auto all = [] {
    std::vector<Route> routes;
    add_counter_routes(routes);  // The busiest are tried first.
    add_timer_routes(routes);
    add_status_routes(routes);
    add_metrics_route(routes);
    add_history_routes(routes);
    add_letter_routes(routes);
    add_static_routes(routes);
    return routes;
  }();
  return all;
}

std::variant<http::Response, Routed> find_route(Backend& backend, const Jobs& jobs,
                                                const http::Request& request) {
  const auto& config = jobs.config;
  auto target = http::parse_target(request.target);
  const std::string_view method =
      request.method == "HEAD" ? "GET" : std::string_view{request.method};
  const auto* caller =
      backend.asks_for_token() ? caller_of(request, config.http) : &without_token();
  std::string allowed;
  for (const auto& route : routes()) {
    auto arguments = match(route.path, target.segments);
    if (!arguments) {
      continue;
    }
    if (route.method != method) {
      allowed += fmt::format("{}{}", allowed.empty() ? "" : ", ", route.method);
      continue;
    }
    const auto subject = arguments->empty() ? std::string_view{} : arguments->front();
    const bool trusted = caller != nullptr && allows(*caller, scope_of(route), subject);
    if (!trusted && !is_open(route, *arguments, config)) {
      return refusal_for(caller, scope_of(route), subject);
    }
    if (route.access != Access::open && from_foreign_page(request, config.http)) {
      return http::problem(403, "without http.token, only pages from http.origins may call");
    }
    Call call{backend, jobs,   request, std::move(*arguments), std::move(target.query),
              caller,  trusted};
    if (!trusted && route.access == Access::public_counter) {
      if (auto refusal = check_client_limit(call)) {
        return std::move(*refusal);
      }
    }
    return Routed{route, std::move(call)};
  }
  if (caller == nullptr) {
    return refusal_for(caller, TokenScope::read);
  }
  if (!allowed.empty()) {
    return with_header(http::problem(405, "this path takes " + allowed), "Allow", allowed);
  }
  return http::problem(404, "no route has this path");
}

async::Task<http::Response> run_route(Routed routed) {
  http::Response response;
  try {
    async::Semaphore::Permit permit;
    if (routed.route.kind != RequestKind::none) {
      permit = co_await routed.call.backend.limits().admit(routed.route.kind);
    }
    response = co_await routed.route.handle(routed.call);
  } catch (const Error& error) {
    response = problem_of(error);
  }
  if (is_operators_change(routed)) {
    log_change(routed.call, response.status);
  }
  co_return response;
}

http::Response problem_of(const Error& error) {
  return http::problem(status_of(error.fault()), error.what());
}

async::Task<http::Response> route(Backend& backend, const http::Request& request) {
  const auto jobs = backend.services().jobs();
  const auto& settings = jobs->config.http;
  if (under_foreign_name(request, settings)) {
    co_return http::problem(
        403, "without http.token, Host must be a loopback name or that of one of http.origins");
  }
  if (is_preflight(request)) {
    co_return preflight(request, settings);
  }
  http::Response response;
  try {
    auto found = find_route(backend, *jobs, request);
    if (auto* routed = std::get_if<Routed>(&found)) {
      response = co_await run_route(std::move(*routed));
    } else {
      response = std::get<http::Response>(std::move(found));
    }
  } catch (const Error& error) {
    response = problem_of(error);
  }
  share_with_origin(response, request, settings);
  co_return response;
}

http::Response json_response(const Json& body) {
  return json_text_response(dump_json(body));
}

http::Response json_text_response(std::string body) {
  return {200, {{"Content-Type", "application/json"}}, std::move(body)};
}

http::Response page_response(const char* member, Json items, const std::string& next) {
  return json_response({{member, std::move(items)}, {"next", next.empty() ? Json{} : Json(next)}});
}

http::Response no_content() {
  return {204, {}, {}};
}

}  // namespace ticktally::api
