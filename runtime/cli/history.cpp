#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "core/calendar/time_text.hpp"
#include "core/text/blame.hpp"
#include "runtime/cli/api_options.hpp"

namespace ticktally::cli {
namespace {

/// For an id with nothing else to show, the pending timer or its absence is the answer.
void print_next_occurrence(CommandApi& api, const ApiOptions& options) {
  try {
    const auto timer = api.call("GET", timer_path(options));
    fmt::print("Next due: {}\n", timer.at("due").get<std::string>());
  } catch (const Error& error) {
    fmt::print("Next due: {}\n",
               error.fault() == Fault::not_found ? "never, it has no timer" : error.what());
  }
}

bool keeps_history(CommandApi& api, const std::string& rule) {
  if (const auto* local = api.local()) {
    return local->jobs().rule(rule).settings()->history.max > 0;
  }
  return api.call("GET", "/v1/status")
      .at("rules")
      .value(rule, Json::object())
      .value("history", true);
}

void show_timer_history(CommandApi& api, const ApiOptions& options) {
  const auto history = api.call("GET", timer_path(options) + "/history");
  if (options.json) {
    return print_json(history);
  }
  print_next_occurrence(api, options);
  if (!history.at("waiting").empty()) {
    fmt::print("\nWaiting:\n");
    print_table(history.at("waiting"), {"action", "due", "attempts", "next", "reason"});
  }
  if (!history.at("past").empty()) {
    fmt::print("\nPast:\n");
    print_table(history.at("past"), {"time", "action", "due", "attempt", "outcome", "detail"});
  } else if (!keeps_history(api, options.name)) {
    fmt::print("\nThis rule keeps no history.\n");
  } else {
    fmt::print("\nThe history has no record of it.\n");
  }
}

struct HistoryOptions : ApiOptions {
  std::string outcome;
  std::string since;
};

void show_history(CommandApi& api, const HistoryOptions& options) {
  auto since = options.since;
  if (!since.empty() && since.find('-') == std::string::npos) {
    since =
        format_time(async::wall_time() - blaming("--since", [&] { return parse_duration(since); }));
  }
  show_listing(api, options,
               {"/v1/history",
                "records",
                {{"rule", options.name}, {"outcome", options.outcome}, {"since", since}}},
               {"time", "rule", "id", "action", "attempt", "outcome", "detail"});
}

void show_queue(CommandApi& api, const ApiOptions& options) {
  show_listing(api, options, {"/v1/queue/" + escaped(options.name), "deliveries"},
               {"id", "action", "due", "attempts", "next", "reason"});
}

void clear_queue(CommandApi& api, const ApiOptions& options) {
  print_cancelled(api.call("DELETE", "/v1/queue/" + escaped(options.name)), options.json);
}

void add_queue_commands(CLI::App& app) {
  auto& queue = *app.add_subcommand("queue", "List or withdraw the deliveries that wait");
  queue.require_subcommand(1);
  auto& list = *queue.add_subcommand("list", "List a rule's deliveries, and why each waits");
  auto& options = run_with_api(list, show_queue);
  add_rule_argument(list, options);
  add_limit_option(list, options);
  auto& clear = *queue.add_subcommand("clear", "Withdraw a rule's deliveries; its timers stay");
  add_rule_argument(clear, run_with_api(clear, clear_queue));
}

}  // namespace

void add_timer_history_command(CLI::App& timer) {
  auto& command = *timer.add_subcommand("history", "Show what was sent for an id, and what waits");
  auto& options = run_with_api(command, show_timer_history);
  add_rule_argument(command, options);
  add_id_argument(command, options)->required();
}

void add_history_commands(CLI::App& app) {
  auto& command = *app.add_subcommand("history", "List what became of deliveries, newest first");
  auto& options = run_with_api<HistoryOptions>(command, show_history);
  command.add_option("RULE", options.name, "Only those of this rule");
  command.add_option("--outcome", options.outcome, "delivered, failed, dead, skipped or cancelled");
  command.add_option("--since", options.since, "A time, or a duration before now such as 24h");
  add_limit_option(command, options);
  add_queue_commands(app);
}

}  // namespace ticktally::cli
