#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "runtime/cli/api_options.hpp"
#include "runtime/cli/terminal.hpp"

namespace ticktally::cli {
namespace {

void reload_engine(RemoteApi engine, bool json) {
  const auto changes = engine.call("POST", "/v1/reload");
  if (json) {
    return print_json(changes);
  }
  bool any = false;
  for (const auto* kind : {"added", "changed", "removed"}) {
    for (const auto& path : changes.at(kind)) {
      fmt::print("{} {}\n", kind, printable(path.get<std::string>()));
      any = true;
    }
  }
  if (!any) {
    fmt::print("nothing has changed\n");
  }
}

}  // namespace

void add_reload_command(CLI::App& app) {
  auto& command = *app.add_subcommand("reload", "Have the running engine read its file again");
  auto json = std::make_shared<bool>();
  add_json_flag(command, *json);
  command.callback([json, config = ConfigOption{command},
                    engine = EngineOption{command, EngineOption::TokenFor::any_engine}] {
    const auto remote = engine.at_url();
    reload_engine(
        remote ? *remote
               : engine.of_file(config.load_for({config::Secrets::http}).http, TokenScope::admin),
        *json);
  });
}

}  // namespace ticktally::cli
