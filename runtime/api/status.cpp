#include "runtime/api/status.hpp"

#include <fmt/core.h>

#include <fmt/ranges.h>
#include <algorithm>
#include <array>
#include <iterator>
#include <nlohmann/json.hpp>
#include <set>

#include "actors/sources/source.hpp"
#include "adapters/redis/deliveries/pacer.hpp"
#include "core/async/scope.hpp"
#include "core/async/timeout.hpp"
#include "core/calendar/time_text.hpp"
#include "runtime/api/findings.hpp"

namespace ticktally::api {
namespace {

Json text_or_null(const std::string& text) {
  return text.empty() ? Json{} : Json(text);
}

Json tree_json(const NodeStatus& node) {
  constexpr std::array states{"running", "restarting", "stopped"};
  auto children = Json::array();
  for (const auto& child : node.children) {
    children.push_back(tree_json(child));
  }
  return {{"name", node.name},
          {"type", node.type},
          {"state", states.at(static_cast<std::size_t>(node.state))},
          {"restarts", node.restarts},
          {"last_error", text_or_null(node.last_error)},
          {"children", children}};
}

using StatusFindings = std::vector<StatusFinding>;
using Level = StatusFinding::Level;

/// The kinds of a rule's actions, such as `mail, webhook`.
std::string kinds_of(const actors::RuleSettings& settings) {
  std::set<std::string_view> kinds;
  for (const auto& [name, named] : settings.actions) {
    kinds.insert(action_kind(named.action));
  }
  return fmt::format("{}", fmt::join(kinds, ", "));
}

async::Task<> add_source(actors::RuleContext& rule, Json& status, StatusFindings& findings) {
  const auto report = co_await rule.source->last_report();
  status["source"] = nullptr;
  if (report) {
    status["source"] = {
        {"time", format_time(report->began)}, {"full", report->full},
        {"set", report->counts.set},          {"cancelled", report->counts.cancelled},
        {"bad", report->counts.bad},          {"error", text_or_null(report->error)}};
    std::ranges::move(source_findings(rule.name, *report), std::back_inserter(findings));
  }
}

async::Task<> add_rule(actors::RuleContext& rule, Json& rules, StatusFindings& findings) {
  const auto settings = rule.settings();
  const auto totals = co_await rule.totals();
  auto& status = rules[rule.name] = {
      {"action", kinds_of(*settings)}, {"backlog_age_ms", totals.all.backlog_age().count()},
      {"timers", totals.all.timers},   {"queued", totals.all.queued},
      {"dead", totals.all.dead},       {"paused", totals.all.paused.has_value()}};
  status.update({{"repeat", text_or_null(settings->rule.calendar.repeat)},
                 {"zone", settings->rule.calendar.zone},
                 {"keys", text_or_null(settings->rule.keys)},
                 {"history", settings->history.max > 0}});
  for (const auto& [name, one] : totals.by_action) {
    if (const auto found = settings->rule.actions.find(name);
        found != settings->rule.actions.end()) {
      status["actions"][name] = {{"action", action_kind(found->second.action)},
                                 {"queued", one.queued},
                                 {"dead", one.dead}};
    }
  }
  std::ranges::move(rule_findings(rule.name, *settings, totals), std::back_inserter(findings));
  if (settings->rule.source) {
    co_await add_source(rule, status, findings);
  }
}

async::Task<> add_totals(const Jobs& jobs, Json& status, StatusFindings& findings) {
  for (const auto& [name, rule] : jobs.rules) {
    co_await add_rule(*rule, status["rules"], findings);
  }
  for (auto& [name, counter] : jobs.counters) {
    const auto totals = co_await counter->store.totals();
    status["counters"][name] = {{"live", totals.live}, {"sealed", totals.sealed}};
  }
}

async::Task<> check_daily_mail(Services& services, const Config& config) {
  redis::DailyCharge charge;
  if (config.mail.per_day > 0) {
    charge = co_await redis::charge_daily(
        services.redis, redis::daily_mail_key(config.redis.name_space), config.mail.per_day, 0);
  }
  if (config.mail.per_day > 0 && charge.total >= config.mail.per_day) {
    const auto text =
        fmt::format("mail.per_day ({}) is used up, so further mails wait", config.mail.per_day);
    services.incidents.note("per_day", {Level::attention, "mail", text}, std::chrono::hours{1});
  } else {
    services.incidents.clear("per_day", "mail");
  }
}

/// A counter's dead letters, unless the database is down or does not tell before the deadline.
async::Task<std::optional<sql::LetterTotals>> letters_of(const Jobs& jobs,
                                                         const actors::CounterContext& counter,
                                                         async::Instant deadline) {
  if (jobs.sql->outage.reason()) {
    co_return std::nullopt;
  }
  auto count = async::awaited(jobs.sql->database.letter_totals(counter.stored_name));
  const auto left = std::chrono::ceil<Duration>(deadline - async::real_clock().now());
  co_return co_await async::timeout(std::move(count), left);
}

Json shape_json(const Counter& counter, const CounterShape& shape) {
  constexpr std::array buckets{"", "hour", "day", "month"};
  auto columns = Json::array();
  for (const auto& column : shape.columns()) {
    columns.push_back(column.name);
  }
  return {{"columns", std::move(columns)},
          {"bucket", text_or_null(buckets.at(static_cast<std::size_t>(counter.bucket)))},
          {"zone", counter.zone}};
}

async::Task<> add_database_figures(const Services& services, const Jobs& jobs, Json& status,
                                   StatusFindings& findings) {
  const auto began = async::real_clock().now();
  for (auto& [name, counter] : jobs.counters) {
    std::optional<sql::LetterTotals> letters;
    const auto flush_error = counter->flush_error.load();
    auto reason = flush_error ? std::optional{*flush_error} : std::nullopt;
    try {
      letters = co_await letters_of(jobs, *counter, began + std::chrono::seconds{1});
    } catch (const Error& error) {
      // Outside an engine, no flusher has met it.
      if (services.supervisor == nullptr) {
        reason = error.what();
      }
    }
    status["counters"][name].update(shape_json(jobs.config.counters.at(name), counter->shape));
    status["counters"][name]["dead"] = letters ? Json(letters->count) : Json{};
    status["counters"][name]["flush_error"] = reason ? Json(*reason) : Json{};
    if (reason) {
      const auto lag = std::chrono::floor<Duration>(began - counter->metrics.flushed_up_to.load());
      findings.push_back({Level::failure, "counter " + name, "its flushes fail: " + *reason,
                          async::wall_time() - lag});
    }
    std::ranges::move(counter_findings(name, counter->metrics), std::back_inserter(findings));
    if (letters && letters->count > 0) {
      findings.push_back({Level::attention, "counter " + name,
                          fmt::format("dead letters: {}", letters->count), letters->oldest});
    }
  }
}

void add_outage(const char* server, const std::string& reason, Time since, Json& status,
                StatusFindings& findings) {
  status["outages"][server] = reason;
  findings.push_back({Level::failure, server, "it is unavailable: " + reason, since});
}

/// Failures first, and the oldest first among those of one level.
Json findings_json(StatusFindings findings) {
  std::stable_sort(findings.begin(), findings.end(), [](const auto& left, const auto& right) {
    return left.level != right.level ? left.level > right.level : left.since < right.since;
  });
  auto all = Json::array();
  for (const auto& [level, subject, text, since] : findings) {
    all.push_back({{"level", level_name(level)},
                   {"subject", subject},
                   {"text", text},
                   {"since", format_time(since)}});
  }
  return all;
}

template <class Contexts>
bool stores(const Contexts& contexts, std::string_view name) {
  return std::any_of(contexts.begin(), contexts.end(),
                     [&](const auto& one) { return one.second->stored_name == name; });
}

/// What other engines, or earlier files, have in this Redis.
async::Task<> add_elsewhere(Services& services, const Jobs& jobs, Json& status) {
  redis::Command fields{"HKEYS", redis::format_key(jobs.config.redis.name_space)};
  const auto reply = co_await services.redis.call(std::move(fields));
  auto& elsewhere = status["elsewhere"] = {{"rules", Json::array()}, {"counters", Json::array()}};
  for (std::size_t i = 0; i < reply.size(); ++i) {
    const auto field = reply[i].text();
    const auto name = field.substr(field.find(':') + 1);
    if (field.starts_with("rule:") && !stores(jobs.rules, name)) {
      elsewhere["rules"].push_back(name);
    } else if (field.starts_with("counter:") && !stores(jobs.counters, name)) {
      elsewhere["counters"].push_back(name);
    }
  }
}

}  // namespace

async::Task<Json> gather_status(Services& services, const Jobs& jobs) {
  Json status{{"version", TICKTALLY_VERSION},
              {"rules", Json::object()},
              {"counters", Json::object()},
              {"outages", Json::object()}};
  StatusFindings findings;
  try {
    co_await add_totals(jobs, status, findings);
    co_await add_elsewhere(services, jobs, status);
    co_await check_daily_mail(services, jobs.config);
  } catch (const Error& error) {
    const auto& outage = services.redis.outage();
    add_outage("redis", error.what(), outage.reason() ? outage.since() : async::wall_time(), status,
               findings);
  }
  co_await add_database_figures(services, jobs, status, findings);
  if (const auto reason = jobs.sql ? jobs.sql->outage.reason() : std::nullopt) {
    add_outage("database", *reason, jobs.sql->outage.since(), status, findings);
  }
  if (const auto reason = jobs.mail ? jobs.mail->outage.reason() : std::nullopt) {
    add_outage("mail", *reason, jobs.mail->outage.since(), status, findings);
  }
  const auto incidents = services.incidents.current();
  findings.insert(findings.end(), incidents.begin(), incidents.end());
  status["findings"] = findings_json(std::move(findings));
  const auto* supervisor = services.supervisor.load();
  status["tree"] = supervisor != nullptr ? tree_json(supervisor->status()) : Json{};
  co_return status;
}

}  // namespace ticktally::api
