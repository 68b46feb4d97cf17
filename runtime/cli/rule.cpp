#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "adapters/redis/timers/forget_rule.hpp"
#include "core/async/scope.hpp"
#include "runtime/cli/api_options.hpp"
#include "runtime/cli/terminal.hpp"

namespace ticktally::cli {
namespace {

void forget_stored_rule(CommandApi& any, const ApiOptions& options) {
  auto& api = local_only(any, "rule forget");
  for (const auto& [name, rule] : api.jobs().rules) {
    if (rule->stored_name == options.name) {
      throw Error{Fault::conflict,
                  fmt::format("the file's rule {} is stored as {}: take it out of the file first",
                              name, options.name)};
    }
  }
  const auto deleted = async::block_on(
      redis::forget_rule(api.services().redis, api.jobs().config.redis.name_space, options.name));
  if (options.json) {
    print_json({{"timers", deleted.timers}, {"queued", deleted.queued}, {"dead", deleted.dead}});
  } else {
    fmt::print("forgot {}; timers: {}, deliveries: {}, dead letters: {}\n", printable(options.name),
               deleted.timers, deleted.queued, deleted.dead);
  }
}

struct SyncOptions : ApiOptions {
  bool force = false;
};

void sync_rule(CommandApi& api, const SyncOptions& options) {
  if (const auto* local = api.local()) {
    local->require(config::Secrets::database);
  }
  const auto counts = api.call("POST", fmt::format("/v1/rules/{}/sync{}", escaped(options.name),
                                                   options.force ? "?force=true" : ""));
  if (options.json) {
    print_json(counts);
  } else {
    fmt::print("set: {}, cancelled: {}, bad rows: {}\n", counts.at("set").get<std::int64_t>(),
               counts.at("cancelled").get<std::int64_t>(), counts.at("bad").get<std::int64_t>());
  }
}

}  // namespace

void add_rule_commands(CLI::App& app) {
  auto& rule = *app.add_subcommand("rule", "Run a rule's source, or clean up after a rule");
  rule.require_subcommand(1);
  auto& sync = *rule.add_subcommand("sync", "Run the rule's source now, in full");
  auto& sync_options = run_with_api<SyncOptions>(sync, sync_rule);
  add_rule_argument(sync, sync_options);
  sync.add_flag("--force", sync_options.force,
                "Cancel the timers of missing rows, even past max_cancel");
  auto& forget = *rule.add_subcommand(
      "forget", "Delete a rule's timers, deliveries and dead letters, but no watched key");
  auto& options = run_with_api(forget, forget_stored_rule);
  forget.add_option("NAME", options.name, "The name that `status` shows for it")->required();
}

}  // namespace ticktally::cli
