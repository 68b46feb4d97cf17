#include <nlohmann/json.hpp>

#include "core/calendar/time_text.hpp"
#include "runtime/api/status.hpp"
#include "runtime/handles/handle_actors.hpp"

namespace ticktally::handles {
namespace {

std::optional<std::int64_t> figure_in(const Json& figures, const char* name) {
  const auto figure = figures.value(name, Json{});
  return figure.is_null() ? std::nullopt : std::optional{figure.get<std::int64_t>()};
}

async::Task<EngineStatus> status_of(Services& services, const Jobs& jobs) {
  using enum StatusFinding::Level;
  const auto json = co_await api::gather_status(services, jobs);
  EngineStatus status{.json = dump_json(json)};
  for (const auto& one : json.at("findings")) {
    status.findings.push_back({one.at("level") == "failure" ? failure : attention,
                               one.at("subject"), one.at("text"),
                               parse_time(one.at("since").get<std::string>())});
  }
  for (const auto& named : json.at("rules").items()) {
    const auto& rule = named.value();
    status.rules.push_back({named.key(), rule.at("timers"), rule.at("queued"), rule.at("dead"),
                            Duration{rule.at("backlog_age_ms").get<std::int64_t>()},
                            rule.at("paused")});
  }
  for (const auto& named : json.at("counters").items()) {
    const auto& counter = named.value();
    status.counters.push_back({named.key(), figure_in(counter, "live"),
                               figure_in(counter, "sealed"), figure_in(counter, "dead")});
  }
  co_return status;
}

async::Task<MetricsText> metrics_of(Services& services, const Jobs& jobs) {
  auto text = co_await api::gather_metrics(services, jobs);
  co_return MetricsText{std::move(text)};
}

async::Task<Done> check_ready(Services& services, const Jobs& jobs) {
  co_await api::require_ready(services, jobs);
  co_return Done{};
}

async::Task<Done> restart(Services& services, const Jobs& jobs, std::string name) {
  api::restart_actor(services, jobs, name);
  co_return Done{};
}

class EngineState : public HandleState<EngineHandle> {
 public:
  using HandleState::HandleState;

  Behavior make_behavior() override {
    return {
        [this](GetStatus) {
          return accept<EngineStatus>([&](auto& jobs) { return status_of(services(), jobs); });
        },
        [this](GetMetrics) {
          return accept<MetricsText>([&](auto& jobs) { return metrics_of(services(), jobs); });
        },
        [this](CheckReady) {
          return accept<Done>([&](auto& jobs) { return check_ready(services(), jobs); });
        },
        [this](const RestartActor& actor) {
          return accept<Done>([&](auto& jobs) { return restart(services(), jobs, actor.name); });
        },
        resume_tasks(),
    };
  }
};

}  // namespace

EngineHandle spawn_engine(caf::actor_system& system, Services& services) {
  return actors::spawn<EngineState>(system, "EngineHandle", services);
}

}  // namespace ticktally::handles
