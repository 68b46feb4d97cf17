#include "config/doubts.hpp"

#include <fmt/format.h>

#include "config/rule_actions.hpp"

namespace ticktally {
namespace {

void doubt_streams(const Rule& rule, const Report& report) {
  for (const auto& stream : actions_of_kind<StreamAction>(rule)) {
    if (stream.max_length == 0) {
      report.warn(fmt::format("the stream {} has no max_length, so it grows until Redis is full",
                              stream.key),
                  "Set max_length, unless your application trims the stream.");
    }
  }
}

}  // namespace

Findings doubts_about(const Config& config) {
  Findings findings;
  for (const auto& path : config.empty_secrets) {
    Report{findings, "file"}.warn(fmt::format("{} is empty, since its variable is{}", path,
                                              path == "http.token" && config.http.tokens.empty()
                                                  ? ", so the API asks for no token"
                                                  : ""),
                                  "Give the variable a value, or take the key out.");
  }
  for (const auto& [name, rule] : config.timers) {
    const Report report{findings, "rule " + name};
    doubt_streams(rule, report);
  }
  for (const auto& [name, counter] : config.counters) {
    if (counter.hash.find("{id}") != std::string::npos) {
      Report{findings, "counter " + name}.warn(
          fmt::format("`hash` is the name of one hash, so the {{id}} in {} stands for nothing",
                      counter.hash),
          "For one key for each id, put the pattern in `keys`.");
    }
  }
  return findings;
}

}  // namespace ticktally
