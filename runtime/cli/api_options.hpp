#pragma once

#include <CLI/CLI.hpp>
#include <cstddef>
#include <memory>
#include <nlohmann/json.hpp>
#include <string>

#include "runtime/cli/command.hpp"
#include "runtime/cli/local_api.hpp"
#include "runtime/cli/remote_api.hpp"
#include "runtime/cli/terminal.hpp"

namespace ticktally::cli {

/// What the commands over the API are given. Each declares the part that it takes.
struct ApiOptions {
  /// Of a rule or counter, or a dead letter's.
  std::string name;
  std::string id;
  std::size_t limit = 100;
  bool all = false;
  bool json = false;
};

inline LocalApi local_api_for(const ConfigOption& config) {
  config::VariableNotes notes;
  auto loaded = config.load_leniently(notes);
  notes.require(config::Secrets::redis);
  return {std::move(loaded), std::move(notes)};
}

inline void add_json_flag(CLI::App& command, bool& json) {
  command.add_flag("--json", json, "Print JSON, for scripts");
}

/// Adds `--config`, `--url`, `--token` and `--json` to `command`, and has it call
/// `work(CommandApi&, const Options&)`. The result, to which the caller binds further options,
/// lives as long as the command.
template <class Options = ApiOptions, class Work>
Options& run_with_api(CLI::App& command, Work work) {
  auto options = std::make_shared<Options>();
  add_json_flag(command, options->json);
  command.callback([options, work, config = ConfigOption{command}, engine = EngineOption{command}] {
    if (auto remote = engine.at_url()) {
      return work(*remote, *options);
    }
    auto local = local_api_for(config);
    work(local, *options);
  });
  return *options;
}

/// @throws Error with `--url`, since `what` needs the file.
inline LocalApi& local_only(CommandApi& api, const std::string& what) {
  if (api.local() == nullptr) {
    throw Error{Fault::invalid, what + " needs the configuration file, and cannot go with --url"};
  }
  return *api.local();
}

inline void add_rule_argument(CLI::App& command, ApiOptions& options) {
  command.add_option("RULE", options.name, "The rule's name")->required();
}

inline CLI::Option* add_id_argument(CLI::App& command, ApiOptions& options) {
  return command.add_option("ID", options.id, "The timer's id");
}

/// Prints the first items of a listing, as JSON or in these columns.
inline void show_listing(CommandApi& api, const ApiOptions& options, const Listing& listing,
                         const std::vector<std::string>& columns) {
  const auto first = api.first(listing, options.limit);
  if (options.json) {
    print_json(first);
  } else {
    print_listing(first, listing.member, columns);
  }
}

inline std::string timer_path(const ApiOptions& options) {
  return "/v1/timers/" + escaped(options.name) + "/" + escaped(options.id);
}

inline std::string action_query(const std::string& action) {
  return action.empty() ? "" : "?action=" + escaped(action);
}

/// Prints the `next` of a timer or a preview.
inline void print_next_actions(const Json& next) {
  print_table(next, {"action", "time", "local", "zone"});
}

inline void add_limit_option(CLI::App& command, ApiOptions& options) {
  constexpr int most = 1'000'000;
  command.add_option("--limit", options.limit, "How many to show at most")
      ->check(CLI::Range(1, most))
      ->capture_default_str();
}

}  // namespace ticktally::cli
