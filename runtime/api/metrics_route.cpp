#include <nlohmann/json.hpp>

#include "adapters/telemetry/exposition.hpp"
#include "runtime/api/router.hpp"
#include "runtime/api/status.hpp"

namespace ticktally::api {
namespace {

constexpr Exposition::Metric dead_letters{"dead_letters", "Dead letters that wait for a person."};

double number(std::uint64_t count) {
  return static_cast<double>(count);
}

void expose_activity(Exposition& out, const actors::RuleContext& rule) {
  const auto& metrics = rule.metrics;
  const auto deliveries = [&](const char* outcome, std::uint64_t count) {
    out.add({"deliveries_total", "Attempts to deliver an occurrence, by what came of them."},
            {{"rule", rule.name}, {"outcome", outcome}}, number(count));
  };
  deliveries("delivered", metrics.delivered);
  deliveries("retried", metrics.retried);
  deliveries("dead", metrics.dead);
  deliveries("unreachable", metrics.unreachable);
  deliveries("skipped", metrics.skipped);
  out.add({"withdrawn_total", "Deliveries that a cancel on this engine took out of the queue."},
          {{"rule", rule.name}}, number(metrics.withdrawn));
  out.add({"expired_letters_total", "Dead letters that were dropped as older than keep_dead."},
          {{"rule", rule.name}}, number(metrics.expired_letters));
  out.add({"lateness_seconds", "From an occurrence's due time to the end of its first attempt."},
          {{"rule", rule.name}}, metrics.lateness);
  if (!rule.inbox) {
    return;
  }
  const Exposition::Labels labels{{"rule", rule.name}};
  out.add({"key_gaps_total", "Times that key events were missed or dropped."}, labels,
          number(rule.inbox->gaps));
  out.add({"spilled_events_total", "Key events that had to wait in Redis."}, labels,
          number(metrics.spilled_events));
  out.add({"without_value_total", "Keys that fired without data, since they expired unread."},
          labels, number(metrics.without_value));
  out.add({"evicted_keys_total", "Watched keys that Redis has evicted."}, labels,
          number(metrics.evicted_keys));
}

void expose_activity(Exposition& out, const actors::CounterContext& counter) {
  const Exposition::Labels labels{{"counter", counter.name}};
  const auto& metrics = counter.metrics;
  const std::chrono::duration<double> lag =
      async::real_clock().now() - metrics.flushed_up_to.load();
  out.add({"steps_total", "Steps that went through this engine into Redis."}, labels,
          number(metrics.steps));
  out.add({"flushed_fields_total", "Fields moved from Redis into the database."}, labels,
          number(metrics.flushed_fields));
  out.add({"dropped_fields_total", "Fields without a row that missing_rows has dropped."}, labels,
          number(metrics.dropped_fields));
  out.add({"waiting_fields", "Fields that are put aside while their rows are locked."}, labels,
          number(metrics.waiting_fields));
  out.add({"flush_failures_total", "Flushes that failed, and will be tried again."}, labels,
          number(metrics.flush_failures));
  out.add({"moved_keys_total", "String keys that a scan has moved into the hash."}, labels,
          number(metrics.moved_keys));
  out.add({"firings_total", "Firings of triggers that this engine gave to their rules."}, labels,
          number(metrics.firings));
  out.add({"skipped_firings_total", "Values that a row has passed without firing."}, labels,
          number(metrics.skipped_firings));
  out.add({"public_refused_total", "Requests without the token that a limit has refused."}, labels,
          number(metrics.refused_public));
  out.add({"flush_duration_seconds", "From sealing a batch to dropping it from Redis."}, labels,
          metrics.flush_time);
  out.add({"flush_lag_seconds", "Since the start of the last flush that succeeded."}, labels,
          lag.count());
}

void expose_rule(Exposition& out, const std::string& name, const Json& rule) {
  const Exposition::Labels labels{{"rule", name}};
  const std::chrono::duration<double> age = Duration{rule.at("backlog_age_ms").get<std::int64_t>()};
  out.add({"timers", "Timers that are pending."}, labels, rule.at("timers").get<double>());
  out.add({"backlog", "Deliveries that wait or are being sent."}, labels,
          rule.at("queued").get<double>());
  out.add({"backlog_age_seconds", "How long the oldest due timer or ready delivery has waited."},
          labels, age.count());
  out.add({"paused", "1 while the rule is paused."}, labels, rule.at("paused") == true ? 1 : 0);
  out.add(dead_letters, {{"kind", "timer"}, {"name", name}}, rule.at("dead").get<double>());
}

void expose_counter(Exposition& out, const std::string& name, const Json& counter) {
  if (counter.contains("live")) {
    out.add({"pending_fields", "Fields that wait in Redis, live or sealed."}, {{"counter", name}},
            counter.at("live").get<double>() + counter.at("sealed").get<double>());
  }
  if (!counter.at("dead").is_null()) {
    out.add(dead_letters, {{"kind", "counter"}, {"name", name}}, counter.at("dead").get<double>());
  }
}

void expose_restarts(Exposition& out, const NodeStatus& node) {
  out.add({"actor_restarts_total", "Restarts of an actor or a supervisor."},
          {{"actor", node.name}, {"type", node.type}}, number(node.restarts));
  for (const auto& child : node.children) {
    expose_restarts(out, child);
  }
}

/// Every subject has its series, so that a finding is a change of value and not a new series.
void expose_findings(Exposition& out, const Jobs& jobs, const Json& findings) {
  std::map<std::string, std::map<std::string, int>> counts{
      {"engine", {}}, {"redis", {}}, {"database", {}}, {"mail", {}}};
  for (const auto& [name, rule] : jobs.rules) {
    counts["rule " + name];
  }
  for (const auto& [name, counter] : jobs.counters) {
    counts["counter " + name];
  }
  for (const auto& finding : findings) {
    ++counts[finding.at("subject")][finding.at("level")];
  }
  for (auto& [subject, by_level] : counts) {
    for (const auto* level : {"attention", "failure"}) {
      out.add({"findings", "Findings in the status, which has their texts."},
              {{"level", level}, {"subject", subject}}, by_level[level]);
    }
  }
}

void expose_status(Exposition& out, const Jobs& jobs, const Json& status) {
  for (const auto& rule : status.at("rules").items()) {
    expose_rule(out, rule.key(), rule.value());
  }
  for (const auto& counter : status.at("counters").items()) {
    expose_counter(out, counter.key(), counter.value());
  }
  const auto server_up = [&](const char* server, bool used) {
    if (used) {
      out.add({"server_up", "0 while this engine finds the server unavailable."},
              {{"server", server}}, status.at("outages").contains(server) ? 0 : 1);
    }
  };
  expose_findings(out, jobs, status.at("findings"));
  server_up("redis", true);
  server_up("database", jobs.sql != nullptr);
  server_up("mail", jobs.mail != nullptr);
}

async::Task<http::Response> get_metrics(const Call& call) {
  http::Response response{200};
  response.headers = {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}};
  response.body = co_await gather_metrics(call.backend.services(), call.jobs);
  co_return response;
}

}  // namespace

async::Task<std::string> gather_metrics(Services& services, const Jobs& jobs) {
  const auto status = co_await gather_status(services, jobs);
  Exposition out;
  expose_status(out, jobs, status);
  for (const auto& [name, rule] : jobs.rules) {
    expose_activity(out, *rule);
  }
  for (const auto& [name, counter] : jobs.counters) {
    expose_activity(out, *counter);
  }
  if (const auto* supervisor = services.supervisor.load()) {
    expose_restarts(out, supervisor->status());
  }
  out.add({"redis_emptied_total", "Times that Redis was found to have lost the engine's data."}, {},
          number(services.redis.emptied));
  out.add({"redis_evicts", "1 if Redis's policy can evict watched keys or the engine's own."}, {},
          services.evicts_our_keys ? 1 : 0);
  out.add({"http_connections", "Open HTTP connections."}, {},
          number(services.http_metrics.connections));
  out.add({"http_unavailable_total", "Requests that were answered with 503."}, {},
          number(services.http_metrics.unavailable));
  out.add({"log_dropped_total", "Log lines that were dropped since standard error was not read."},
          {}, number(services.log.dropped()));
  out.add({"reload_refused", "1 if the last reload was refused."}, {},
          services.reload_refused ? 1 : 0);
  co_return out.text();
}

void add_metrics_route(std::vector<Route>& routes) {
  routes.push_back({"GET", "/metrics", get_metrics, Access::token, RequestKind::status});
}

}  // namespace ticktally::api
