#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "core/async/scope.hpp"
#include "runtime/calls/timer_calls.hpp"
#include "runtime/cli/api_options.hpp"
#include "runtime/cli/progress.hpp"
#include "runtime/cli/stored_ids.hpp"

namespace ticktally::cli {
namespace {

struct CancelOptions : ApiOptions {
  std::vector<std::string> more;
  bool keep_due = false;

  [[nodiscard]] std::vector<std::string> ids() const {
    auto all_ids = more;
    all_ids.push_back(id);
    return all_ids;
  }
};

// Not through the routes, whose JSON cannot name an id that is not UTF-8.
CancelCounts cancel_all_timers(actors::RuleContext& rule, bool keep_due) {
  Progress progress{"cancelled"};
  CancelCounts all;
  const auto cancel = [&](const std::vector<std::string>& ids) {
    const auto some = async::block_on(calls::cancel_timers(rule, ids, keep_due));
    all = {all.cancelled + some.cancelled, all.withdrawn + some.withdrawn,
           all.sending + some.sending};
    progress.show(all.cancelled);
  };
  visit_stored_ids(rule, cancel, {redis::NameFinder::Of::entries, redis::NameFinder::Of::letters});
  return all;
}

CancelCounts cancel_here(actors::RuleContext& rule, const CancelOptions& options) {
  if (options.all) {
    return cancel_all_timers(rule, options.keep_due);
  }
  return async::block_on(calls::cancel_timers(rule, options.ids(), options.keep_due));
}

CancelCounts cancel_on_engine(CommandApi& api, const CancelOptions& options) {
  const auto path = "/v1/timers/" + escaped(options.name);
  CancelCounts all;
  const auto cancel = [&](const std::vector<std::string>& ids) {
    const auto some = api.call("DELETE", path + (options.keep_due ? "?keep_due=true" : ""),
                               dump_json({{"ids", ids}}));
    all.cancelled += some.at("cancelled").get<std::size_t>();
    all.withdrawn += some.at("withdrawn").get<std::size_t>();
    all.sending += some.at("sending").get<std::size_t>();
  };
  if (!options.all) {
    cancel(options.ids());
    return all;
  }
  constexpr std::size_t at_once = 1000;
  const std::vector<Listing> listings{{path, "timers"},
                                      {"/v1/queue/" + escaped(options.name), "deliveries"},
                                      {"/v1/dead", "letters", {{"name", options.name}}}};
  for (const auto& listing : listings) {
    std::vector<std::string> ids;
    api.walk(listing, [&](const Json& item) {
      if (item.value("kind", "timer") == "timer") {
        ids.push_back(item.at("id"));
      }
      if (ids.size() == at_once) {
        cancel(std::exchange(ids, {}));
      }
      return true;
    });
    if (!ids.empty()) {
      cancel(ids);
    }
  }
  return all;
}

void cancel_timers(CommandApi& api, const CancelOptions& options) {
  if (options.all == !options.id.empty()) {
    throw Error{Fault::invalid, "expected either an ID or --all"};
  }
  const auto* local = api.local();
  const auto counts = local != nullptr ? cancel_here(local->jobs().rule(options.name), options)
                                       : cancel_on_engine(api, options);
  if (!options.all && options.more.empty() && counts.cancelled == 0) {
    throw Error{Fault::not_found,
                fmt::format("rule {} has no timer \"{}\"", options.name, options.id)};
  }
  print_cancelled({{"cancelled", counts.cancelled},
                   {"withdrawn", counts.withdrawn},
                   {"sending", counts.sending}},
                  options.json);
}

}  // namespace

void add_timer_cancel_command(CLI::App& timer) {
  auto& command = *timer.add_subcommand("cancel", "Cancel timers, and withdraw their deliveries");
  auto& options = run_with_api<CancelOptions>(command, cancel_timers);
  add_rule_argument(command, options);
  add_id_argument(command, options);
  command.add_option("MORE", options.more, "Further ids");
  command.add_flag("--all", options.all, "Every timer of the rule");
  command.add_flag("--keep-due", options.keep_due, "Let what has fallen due have its one attempt");
}

}  // namespace ticktally::cli
