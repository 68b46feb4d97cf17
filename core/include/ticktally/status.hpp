#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <ticktally/time.hpp>

namespace ticktally {

/// Something in a running engine that a person should know of. It holds no secret.
struct StatusFinding {
  enum class Level {
    attention,  ///< Work goes on, but someone should look.
    failure,    ///< Some work is not being done.
  };

  Level level = Level::attention;
  /// `redis`, `database`, `mail`, `engine`, `rule NAME` or `counter NAME`.
  std::string subject;
  std::string text;
  Time since;
};

struct RuleStatus {
  std::string name;
  std::int64_t timers = 0;
  /// Deliveries that wait or are being sent.
  std::int64_t queued = 0;
  std::int64_t dead = 0;
  /// How long the oldest due timer or ready delivery has waited.
  Duration backlog_age{};
  bool paused = false;
};

/// A figure is missing while the server that has it does not answer.
struct CounterStatus {
  std::string name;
  /// The fields that wait for the next flush, and those that are being flushed.
  std::optional<std::int64_t> live;
  std::optional<std::int64_t> sealed;
  std::optional<std::int64_t> dead;
};

struct EngineStatus {
  /// Failures first. Empty if all is well.
  std::vector<StatusFinding> findings;
  /// Rules are missing while Redis does not answer.
  std::vector<RuleStatus> rules;
  std::vector<CounterStatus> counters;
  /// All of it and more, as `GET /v1/status` gives it.
  std::string json;
};

}  // namespace ticktally
