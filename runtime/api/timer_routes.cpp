#include <nlohmann/json.hpp>

#include "core/calendar/time_text.hpp"
#include "core/text/nearest.hpp"
#include "core/timers/steps.hpp"
#include "runtime/api/preview.hpp"
#include "runtime/api/query.hpp"
#include "runtime/api/router.hpp"
#include "runtime/calls/timer_calls.hpp"

namespace ticktally::api {
namespace {

void read_member(TimerRequest& request, const std::string& name, const Json& value) {
  const auto text = [&] {
    if (!value.is_string()) {
      throw Error{Fault::invalid, "expected a string"};
    }
    return value.get<std::string>();
  };
  if (name == "id") {
    request.id = value.is_number_integer() ? value.dump() : text();
  } else if (name == "in") {
    request.in = parse_duration(text());
  } else if (name == "at") {
    request.at = parse_time(text());
  } else if (name == "date") {
    request.date = parse_date(text());
  } else if (name == "zone") {
    request.zone = text();
  } else if (name == "repeat") {
    request.repeat = text();
  } else if (name == "from") {
    request.from = parse_time(text());
  } else if (name == "until") {
    request.until = parse_time(text());
  } else {
    const std::vector<std::string> members{"id",   "in",     "at",   "date", "data",
                                           "zone", "repeat", "from", "until"};
    throw Error{Fault::invalid, expected_one_of(name, members)};
  }
}

/// `id` is the path's, if it has one.
TimerRequest timer_request(const Json& body, const std::string& id, const Schedule& schedule) {
  if (!body.is_object()) {
    throw Error{Fault::invalid, "expected a JSON object"};
  }
  TimerRequest request{.id = id};
  for (const auto& member : body.items()) {
    if (member.key() == "data") {
      request.value = data_value(member.value());
    } else if (!member.value().is_null()) {
      blaming(member.key(), [&] { read_member(request, member.key(), member.value()); });
    }
  }
  if (!id.empty() && request.id != id) {
    throw Error{Fault::invalid, "id: it is not the one in the path"};
  }
  calls::require_occurrence(request, schedule);
  return request;
}

/// Written as text, which is quicker than a tree of JSON values. `more` is
/// further members, each after a comma.
std::string timer_json(const std::string& rule, const std::string& id, const Timer& timer,
                       std::string_view more = {}) {
  const auto& timing = timer.timing;
  std::string json = R"({"data":)" + data_json(timer.value);
  const auto add = [&](std::string_view name, const std::string& text) {
    if (!text.empty()) {
      json.append(",\"").append(name).append("\":").append(json_string(text));
    }
  };
  add("rule", rule);
  add("id", id);
  add("due", format_time(shown_due(timer)));
  add("date", timing.date ? format_date(*timing.date) : "");
  add("at", timing.anchor != Time{} ? format_time(timing.anchor) : "");
  add("zone", timing.zone);
  add("repeat", timing.repeat);
  add("from", timing.from ? format_time(*timing.from) : "");
  add("until", timing.until ? format_time(*timing.until) : "");
  return std::move(json.append(more).append("}"));
}

/// Damaged data shows as null, so that it spoils no page of timers.
std::string stored_timer_json(const std::string& rule, const std::string& id, Timer timer,
                              std::string_view more = {}) {
  if (timer.value.kind == Value::Kind::json && !Json::accept(timer.value.bytes)) {
    timer.value = {};
  }
  return timer_json(rule, id, timer, more);
}

actors::RuleContext& rule_of(const Call& call) {
  return call.jobs.rule(call.arguments[0]);
}

async::Task<http::Response> put_timer(const Call& call) {
  auto& rule = rule_of(call);
  const auto& body = call.request.body;
  const auto set = timer_request(parse_exact_json(body.empty() ? "{}" : std::string_view{body}),
                                 call.arguments[1], rule.schedule());
  if (switch_in(call.query, "keep_data")) {
    auto moved = co_await calls::move_timer(rule, set);
    if (!allows(*call.caller, TokenScope::read)) {
      moved.value = {};
    }
    co_return json_text_response(stored_timer_json(rule.name, set.id, std::move(moved)));
  }
  const auto due = co_await call.backend.set_timer(rule, set);
  co_return json_text_response(timer_json(rule.name, set.id, calls::timer_as_set(set, due)));
}

std::vector<TimerRequest> bulk_requests(const Json& body, const Schedule& schedule) {
  if (!body.is_array()) {
    throw Error{Fault::invalid, "expected a JSON array of timers"};
  }
  return calls::read_batch(body, [&](const Json& one) { return timer_request(one, "", schedule); });
}

async::Task<http::Response> post_timers(const Call& call) {
  auto& rule = rule_of(call);
  const auto requests = bulk_requests(parse_exact_json(call.request.body), rule.schedule());
  co_await actors::set_timers(rule, requests);
  co_return json_response({{"set", requests.size()}});
}

async::Task<http::Response> get_timer(const Call& call) {
  const auto timer = co_await calls::find_timer(rule_of(call), call.arguments[1]);
  std::string next;
  if (const auto settings = rule_of(call).settings();
      !settings->schedule.is_plain() || switch_in(call.query, "next")) {
    next = R"(,"next":)" + dump_json(next_actions_json(*settings, timer));
  }
  co_return json_text_response(
      stored_timer_json(call.arguments[0], call.arguments[1], timer, next));
}

async::Task<http::Response> get_preview(const Call& call) {
  const auto timer = co_await calls::find_timer(rule_of(call), call.arguments[1]);
  const auto preview = co_await preview_json(call.jobs, rule_of(call), call.arguments[1], timer,
                                             text_in(call.query, "action"));
  co_return json_response(preview);
}

async::Task<http::Response> delete_timer(const Call& call) {
  co_await calls::cancel_timer(rule_of(call), call.arguments[1], switch_in(call.query, "keep_due"));
  co_return no_content();
}

std::vector<std::string> ids_in(const Json& body) {
  if (!body.is_object() || body.size() != 1 || !body.contains("ids") || !body["ids"].is_array()) {
    throw Error{Fault::invalid, R"(expected {"ids": [...]})"};
  }
  std::vector<std::string> ids;
  for (const auto& id : body["ids"]) {
    if (!id.is_string() && !id.is_number_integer()) {
      throw Error{Fault::invalid, "ids: expected strings or whole numbers"};
    }
    ids.push_back(id.is_string() ? id.get<std::string>() : id.dump());
  }
  return ids;
}

async::Task<http::Response> delete_timers(const Call& call) {
  auto& rule = rule_of(call);
  auto ids = ids_in(parse_json(call.request.body.empty() ? "null" : call.request.body));
  const auto counts =
      co_await calls::cancel_timers(rule, std::move(ids), switch_in(call.query, "keep_due"));
  co_return json_response({{"cancelled", counts.cancelled},
                           {"withdrawn", counts.withdrawn},
                           {"sending", counts.sending}});
}

async::Task<http::Response> post_fire(const Call& call) {
  const auto event =
      co_await calls::fire_timer(rule_of(call), call.arguments[1], text_in(call.query, "action"));
  co_return json_response({{"event", event.event},
                           {"rule", event.rule},
                           {"id", event.id},
                           {"due", format_time(event.due)}});
}

async::Task<http::Response> get_timers(const Call& call) {
  auto& rule = rule_of(call);
  const calls::TimerFilter filter{text_in(call.query, "q"), time_in(call.query, "due_after"),
                                  time_in(call.query, "due_before")};
  const auto page = co_await calls::list_timers(rule, filter, paging_of(call.query));
  std::string timers;
  for (const auto& [id, timer] : page.entries) {
    timers.append(timers.empty() ? "" : ",")
        .append(stored_timer_json(rule.name, id, timer.value()));
  }
  co_return json_text_response(R"({"timers":[)" + timers + R"(],"next":)" +
                               (page.next.empty() ? "null" : json_string(page.next)) + "}");
}

async::Task<http::Response> post_sync(const Call& call) {
  const auto counts = co_await calls::sync_source(rule_of(call), switch_in(call.query, "force"));
  co_return json_response(
      {{"set", counts.set}, {"cancelled", counts.cancelled}, {"bad", counts.bad}});
}

template <bool paused>
async::Task<http::Response> post_paused(const Call& call) {
  co_await calls::set_paused(rule_of(call), paused);
  co_return no_content();
}

}  // namespace

void add_timer_routes(std::vector<Route>& routes) {
  routes.push_back({"PUT", "/v1/timers/{rule}/{id}", put_timer, Access::token, RequestKind::item});
  routes.push_back({"GET", "/v1/timers/{rule}/{id}", get_timer, Access::token, RequestKind::item});
  routes.push_back(
      {"GET", "/v1/timers/{rule}/{id}/preview", get_preview, Access::token, RequestKind::item});
  routes.push_back(
      {"DELETE", "/v1/timers/{rule}/{id}", delete_timer, Access::token, RequestKind::item});
  routes.push_back(
      {"POST", "/v1/timers/{rule}/{id}/fire", post_fire, Access::token, RequestKind::item});
  routes.push_back(
      {"DELETE", "/v1/timers/{rule}", delete_timers, Access::token, RequestKind::bulk});
  routes.push_back({"POST", "/v1/timers/{rule}", post_timers, Access::token, RequestKind::bulk});
  routes.push_back({"GET", "/v1/timers/{rule}", get_timers, Access::token, RequestKind::page});
  routes.push_back({"POST", "/v1/rules/{rule}/sync", post_sync, Access::token, RequestKind::bulk});
  routes.push_back({"POST", "/v1/rules/{rule}/pause", post_paused<true>});
  routes.push_back({"POST", "/v1/rules/{rule}/resume", post_paused<false>});
}

}  // namespace ticktally::api
