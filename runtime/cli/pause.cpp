#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "runtime/cli/api_options.hpp"
#include "runtime/cli/terminal.hpp"

namespace ticktally::cli {
namespace {

void add_pause_switch(CLI::App& command, bool paused) {
  const auto work = [paused, verb = command.get_name()](CommandApi& api,
                                                        const ApiOptions& options) {
    api.call("POST", fmt::format("/v1/rules/{}/{}", escaped(options.name), verb));
    if (options.json) {
      print_json({{"rule", options.name}, {"paused", paused}});
    } else {
      fmt::print("{} {}\n", paused ? "paused" : "resumed", options.name);
    }
  };
  add_rule_argument(command, run_with_api(command, work));
}

}  // namespace

void add_pause_commands(CLI::App& app) {
  add_pause_switch(*app.add_subcommand("pause", "Hold back a rule's deliveries"), true);
  add_pause_switch(*app.add_subcommand("resume", "Let a paused rule deliver again"), false);
}

}  // namespace ticktally::cli
