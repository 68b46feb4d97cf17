#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "core/limits.hpp"
#include "core/text/hash.hpp"
#include "runtime/api/auth.hpp"
#include "runtime/api/public_limits.hpp"
#include "runtime/api/query.hpp"
#include "runtime/api/router.hpp"
#include "runtime/calls/counter_calls.hpp"

namespace ticktally::api {
namespace {

calls::CounterTarget target_of(const Call& call, const actors::CounterContext& counter) {
  return {counter.shape, text_in(call.query, "column"), text_in(call.query, "bucket")};
}

/// The text of a JSON number or string. A number with a fraction has been through a double.
std::string exact_text(const Json& value, std::string_view name) {
  constexpr std::size_t digits_of_a_double = 15;
  if (value.is_string()) {
    return value.get<std::string>();
  }
  if (!value.is_number()) {
    throw Error{Fault::invalid, fmt::format("{}: expected a number or a string", name)};
  }
  auto text = value.dump();
  if (value.is_number_float()) {
    const auto number = value.get<double>();
    text = fmt::format("{:.{}g}", number, digits_of_a_double);
    if (std::strtod(text.c_str(), nullptr) != number) {
      throw Error{Fault::invalid,
                  fmt::format("{}: write a number of over 15 digits as a string", name)};
    }
  }
  return text;
}

/// Returns the step in units of the column's last decimal place.
Sum add_step(calls::NewAddition& addition, const calls::CounterTarget& target,
             const std::string& id, const Json& step, std::string_view name) {
  if (target.column().scale > 0) {
    return addition.add_decimal(id, exact_text(step, name), name);
  }
  if (step.is_number_float() && std::trunc(step.get<double>()) != step.get<double>()) {
    return addition.add_decimal(id, step.dump(), name);
  }
  if (!step.is_number_integer() ||
      (step.is_number_unsigned() && step.get<std::uint64_t>() > INT64_MAX)) {
    throw calls::bad_step(name);
  }
  addition.add(id, step.get<std::int64_t>(), name);
  return step.get<std::int64_t>();
}

// The body tells its own form: `curl -d` calls JSON a form, and sendBeacon calls it text.
Json members_of(const std::string& body) {
  const auto start = body.find_first_not_of(" \t\r\n");
  if (start == std::string::npos) {
    return {};
  }
  auto members = Json::object();
  if (body[start] == '{') {
    members = parse_json(body);
  } else {
    for (const auto& [name, value] : http::parse_form(body)) {
      members[name] = name == "value" ? Json(value) : Json::parse(value, nullptr, false);
    }
  }
  if (members.size() > 1 || members.size() != members.count("step") + members.count("value")) {
    throw Error{Fault::invalid, R"(expected {"step": n}, step=n or no body; or {"value": v})"};
  }
  return members;
}

redis::Addition one_addition(const Call& call, const actors::CounterContext& counter) {
  const auto target = target_of(call, counter);
  const auto& column = target.column();
  // In JSON, a byte of text can take six.
  const std::size_t body_bytes =
      column.merge == Merge::last ? 8 * limits::counter_value_bytes : 1024;
  if (call.request.body.size() > body_bytes) {
    throw Error{Fault::too_large, fmt::format("a step's body has {} bytes at most", body_bytes)};
  }
  const auto members = members_of(call.request.body);
  if (!call.trusted && (members.contains("value") || target.names_bucket())) {
    throw Error{Fault::invalid, "without the token, expected a step for the present bucket"};
  }
  calls::NewAddition addition{target, 1, call.request.header("Idempotency-Key")};
  const auto& id = call.arguments[1];
  if (members.contains("value")) {
    addition.write(id, exact_text(members["value"], "value"));
    return std::move(addition).take();
  }
  const auto units =
      add_step(addition, target, id, members.empty() ? Json(1) : members["step"], "step");
  if (!call.trusted) {
    const auto max_step = call.jobs.config.counters.at(counter.name).max_step;
    if (units < 0 || units > parse_decimal(std::to_string(max_step), column.scale)) {
      throw Error{Fault::invalid,
                  fmt::format("step: without the token, expected 0 to {}", max_step)};
    }
  }
  return std::move(addition).take();
}

/// Redis keeps the key for ten minutes, so a stranger must not choose its size.
void make_public(redis::Addition& addition) {
  constexpr std::size_t longest_kept = 48;
  addition.is_public = true;
  if (auto& key = addition.idempotency_key; key.size() > longest_kept) {
    key = fmt::format("{:x}", fingerprint(key));
  }
}

/// None for a request without the token that must be refused, or must wait for a read.
std::optional<ReadyAddition> prepare_one(const Call& call) {
  auto& counter = call.jobs.counter(call.arguments[0]);
  auto addition = one_addition(call, counter);
  if (!call.trusted) {
    if (call.jobs.config.counters.at(counter.name).members ||
        counter.public_fields.admit(addition.steps.front().field, false) !=
            PublicFields::Verdict::admitted) {
      return std::nullopt;
    }
    make_public(addition);
  }
  return ReadyAddition{&counter, std::move(addition)};
}

async::Task<http::Response> add_one(const Call& call) {
  auto& counter = call.jobs.counter(call.arguments[0]);
  auto addition = one_addition(call, counter);
  if (!call.trusted) {
    if (counter.settings()->counter.members) {
      co_return http::problem(403, "without the token, this counter counts only members");
    }
    auto refusal = co_await check_public_field(call, counter, addition.steps.front().field);
    if (refusal) {
      co_return std::move(*refusal);
    }
    make_public(addition);
  }
  co_await call.backend.add(counter, std::move(addition));
  co_return no_content();
}

redis::Addition many_additions(const Call& call, const actors::CounterContext& counter) {
  const auto target = target_of(call, counter);
  const auto steps = parse_json(call.request.body);
  if (!steps.is_object()) {
    throw Error{Fault::invalid, R"(expected {"ID": step, ...})"};
  }
  calls::NewAddition addition{target, steps.size(), call.request.header("Idempotency-Key")};
  for (auto step = steps.begin(); step != steps.end(); ++step) {
    if (target.column().merge == Merge::sum) {
      add_step(addition, target, step.key(), *step, step.key());
    } else {
      addition.write(step.key(), exact_text(*step, step.key()));
    }
  }
  return std::move(addition).take();
}

async::Task<http::Response> add_many(const Call& call) {
  auto& counter = call.jobs.counter(call.arguments[0]);
  auto addition = many_additions(call, counter);
  if (!addition.steps.empty()) {
    co_await call.backend.add(counter, std::move(addition));
  }
  co_return no_content();
}

// The answers are written by hand, since a sum may not fit the JSON library's numbers.
http::Response fresh_json(std::string body) {
  auto response = json_text_response(std::move(body));
  response.headers.emplace_back("Cache-Control", "no-store");
  return response;
}

/// `more` is further members, each after a comma.
std::string count_json(const FieldCount& count, std::string_view more = {}) {
  const auto& type = calls::readable(count).type;
  return fmt::format(R"({{"total":{},"stored":{},"pending":{},"parked":{},"row":{}{}}})",
                     type.json(count.total()), type.json(count.stored), type.json(count.pending),
                     type.json(count.parked), count.row, more);
}

async::Task<http::Response> read_count(const Call& call) {
  auto& counter = call.jobs.counter(call.arguments[0]);
  std::vector<std::string> fields{target_of(call, counter).field_of(call.arguments[1])};
  const auto counts = co_await call.backend.read(counter, std::move(fields));
  co_return fresh_json(count_json(counts.front()));
}

/// Each `id` of the query, once. `Call::query` keeps only the last.
std::vector<std::string> ids_in(std::string_view target) {
  std::set<std::string> ids;
  for (auto mark = target.find('?'); mark != std::string_view::npos; mark = target.find('&')) {
    target.remove_prefix(mark + 1);
    const auto pair = http::parse_form(target.substr(0, target.find('&')));
    if (const auto id = pair.find("id"); id != pair.end()) {
      ids.insert(id->second);
    }
  }
  return {ids.begin(), ids.end()};
}

async::Task<http::Response> read_top(const Call& call, actors::CounterContext& counter) {
  // It may make the database read the whole table.
  if (!call.trusted) {
    co_return refusal_for(call.caller, TokenScope::read);
  }
  const auto permit = co_await call.backend.limits().admit(RequestKind::page);
  const auto limit = parse_integer<std::int64_t>(text_in(call.query, "top")).value_or(0);
  auto asked = calls::top_of(counter, target_of(call, counter), limit);
  const auto top = co_await asked;
  std::string rows;
  for (const auto& [id, stored] : top.rows) {
    rows += fmt::format(R"({}{{"id":{},"stored":{}}})", rows.empty() ? "" : ",", dump_json(id),
                        top.type.json(stored));
  }
  co_return fresh_json(fmt::format(R"({{"top":[{}]}})", rows));
}

async::Task<http::Response> read_many(const Call& call) {
  constexpr std::size_t most_public_ids = 100;
  auto& counter = call.jobs.counter(call.arguments[0]);
  if (call.query.contains("top") == call.query.contains("id")) {
    throw Error{Fault::invalid, "expected either id=ID&id=ID..., or top=N"};
  }
  if (call.query.contains("top")) {
    co_return co_await read_top(call, counter);
  }
  const auto ids = ids_in(call.request.target);
  auto fields = target_of(call, counter)
                    .fields_of(ids, call.trusted ? calls::most_ids_read : most_public_ids);
  std::vector<bool> has_member;
  if (call.query.contains("member")) {
    const calls::Member member{counter, std::string{text_in(call.query, "member")}};
    if (auto refusal = call.trusted ? std::nullopt : check_signature(call, ids, member.name())) {
      co_return std::move(*refusal);
    }
    has_member = co_await member.is_of(fields);
  }
  const auto counts = co_await call.backend.read(counter, std::move(fields));
  std::string by_id;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const auto more = has_member.empty() ? "" : fmt::format(R"(,"member":{})", bool{has_member[i]});
    by_id +=
        fmt::format("{}{}:{}", i == 0 ? "" : ",", dump_json(ids[i]), count_json(counts[i], more));
  }
  co_return fresh_json(fmt::format(R"({{"counts":{{{}}}}})", by_id));
}

async::Task<http::Response> serve_member(const Call& call) {
  auto& counter = call.jobs.counter(call.arguments[0]);
  const calls::Member member{counter, call.arguments[2]};
  const auto target = target_of(call, counter);
  const auto& id = call.arguments[1];
  if (!call.trusted) {
    if (auto refusal = check_signature(call, {&id, 1}, member.name())) {
      co_return std::move(*refusal);
    }
    if (target.names_bucket()) {
      throw Error{Fault::invalid, "without the token, expected the present bucket"};
    }
  }
  const auto& method = call.request.method;
  const auto wanted =
      method == "PUT" || method == "DELETE" ? std::optional{method == "PUT"} : std::nullopt;
  const auto state = co_await member.apply(target, id, wanted);
  co_return fresh_json(fmt::format(R"({{"member":{},"changed":{}}})", state.member, state.changed));
}

}  // namespace

void add_counter_routes(std::vector<Route>& routes) {
  routes.push_back({"POST", "/v1/counters/{name}/{id}", add_one, Access::public_counter,
                    RequestKind::none, prepare_one});
  routes.push_back({"GET", "/v1/counters/{name}/{id}", read_count, Access::public_counter});
  routes.push_back({"POST", "/v1/counters/{name}", add_many, Access::token, RequestKind::steps});
  routes.push_back({"GET", "/v1/counters/{name}", read_many, Access::public_counter});
  for (const auto* method : {"PUT", "DELETE", "GET"}) {
    routes.push_back({method, "/v1/counters/{name}/{id}/members/{member}", serve_member,
                      Access::public_counter});
  }
}

}  // namespace ticktally::api
