#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "core/async/scope.hpp"
#include "runtime/cli/api_options.hpp"
#include "runtime/cli/terminal.hpp"

namespace ticktally::cli {
namespace {

/// Something that can be done to a dead letter.
struct Remedy {
  std::string command;
  std::string help;
  std::string method;
  std::string path_end;
  std::string done;
};

void list_letters(CommandApi& api, const ApiOptions& options) {
  api.require_counters(options.name);
  show_listing(
      api, options, {"/v1/dead", "letters", {{"name", options.name}, {"id", options.id}}},
      {"letter", "name", "id", "field", "value", "died", "attempts", "cancelled", "reason"});
}

void run_remedy(CommandApi& api, const Remedy& remedy, const ApiOptions& options) {
  api.require_counters(options.name.starts_with("c.") ? "" : options.name);
  if (!options.all) {
    api.call(remedy.method, fmt::format("/v1/dead/{}{}", escaped(options.name), remedy.path_end));
    return print_count(remedy.done, 1, options.json);
  }
  const auto counts = api.call(
      remedy.method, fmt::format("/v1/dead{}?name={}", remedy.path_end, escaped(options.name)));
  print_count(remedy.done, counts.at(remedy.done), options.json);
  if (const int left_out = counts.value("passed_over", 0); left_out > 0) {
    fmt::print(stderr,
               "left out {} that are cancelled, unreadable or from a rollback of Redis: retry or "
               "drop each by its letter\n",
               left_out);
  }
  if (const int parked = counts.value("parked", 0); parked > 0) {
    throw Error{Fault::conflict, fmt::format("{} still parked; the last: {}", parked,
                                             printable(counts.at("reason").get<std::string>()))};
  }
}

void add_remedy(CLI::App& dead, const Remedy& remedy) {
  auto& command = *dead.add_subcommand(remedy.command, remedy.help);
  auto& options = run_with_api(command, [remedy](CommandApi& api, const ApiOptions& given) {
    run_remedy(api, remedy, given);
  });
  command
      .add_option("LETTER", options.name,
                  "As `dead list` shows it; with --all, the name of a rule or counter")
      ->required();
  command.add_flag("--all", options.all, "Every dead letter of that name");
}

}  // namespace

void add_dead_commands(CLI::App& app) {
  auto& dead = *app.add_subcommand("dead", "List, retry and drop dead letters");
  dead.require_subcommand(1);

  auto& list = *dead.add_subcommand("list", "List dead letters, name by name and oldest first");
  auto& options = run_with_api(list, list_letters);
  list.add_option("NAME", options.name, "Only those of this rule or counter");
  list.add_option("--id", options.id, "Only those of this id");
  add_limit_option(list, options);

  add_remedy(dead, {"retry", "Send or count a dead letter again", "POST", "/retry", "retried"});
  add_remedy(dead, {"drop", "Delete a dead letter", "DELETE", "", "dropped"});
}

}  // namespace ticktally::cli
