#include <fmt/core.h>

#include <array>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>

#include "runtime/cli/api_options.hpp"
#include "runtime/cli/terminal.hpp"

namespace ticktally::cli {
namespace {

struct SetOptions : ApiOptions {
  /// The members of the request that are strings.
  std::map<std::string, std::optional<std::string>> members;
  std::optional<std::string> data;
  bool keep_data = false;
};

std::vector<std::string> timer_columns() {
  return {"id", "due", "date", "zone", "repeat", "from", "until", "data"};
}

void print_timer(const Json& timer, const ApiOptions& options) {
  if (options.json) {
    print_json(timer);
  } else {
    print_table(Json::array({timer}), timer_columns());
  }
  if (!options.json && timer.contains("next")) {
    fmt::print("\n");
    print_next_actions(timer.at("next"));
  }
}

Json parse_data_option(const std::string& text) {
  try {
    return parse_exact_json(text);
  } catch (const Error& error) {
    throw Error{error.fault(), fmt::format("--data: {}", error.what())};
  }
}

void set_timer(CommandApi& api, const SetOptions& options) {
  auto body = Json::object();
  for (const auto& [name, value] : options.members) {
    if (value) {
      body[name] = *value;
    }
  }
  if (options.data) {
    body["data"] = parse_data_option(*options.data);
  }
  const auto target = timer_path(options) + (options.keep_data ? "?keep_data=true" : "");
  print_timer(api.call("PUT", target, dump_json(body)), options);
}

void get_timer(CommandApi& api, const ApiOptions& options) {
  print_timer(api.call("GET", timer_path(options) + (options.json ? "" : "?next=true")), options);
}

struct FireOptions : ApiOptions {
  std::string action;
};

void fire_timer(CommandApi& api, const FireOptions& options) {
  const auto event = api.call("POST", timer_path(options) + "/fire" + action_query(options.action));
  if (options.json) {
    print_json(event);
  } else {
    fmt::print("queued event {}\n", event.at("event").get<std::string>());
  }
}

struct ListOptions : ApiOptions {
  std::map<std::string, std::string> filter;
};

void list_timers(CommandApi& api, const ListOptions& options) {
  show_listing(api, options, {"/v1/timers/" + escaped(options.name), "timers", options.filter},
               timer_columns());
}

void add_timer_set(CLI::App& timer) {
  constexpr std::array<std::array<const char*, 2>, 7> members{{
      {"in", "Due after this long, such as 15m"},
      {"at", "Due at this time, such as 2030-01-31T09:00:00Z"},
      {"date", "Due at the next occurrence of this day, such as 1990-03-14"},
      {"zone", "A time zone in place of the rule's"},
      {"repeat", "A repeat in place of the rule's"},
      {"from", "No occurrence before this time"},
      {"until", "No occurrence after this time"},
  }};
  auto& command = *timer.add_subcommand("set", "Set or replace a timer");
  auto& options = run_with_api<SetOptions>(command, set_timer);
  add_rule_argument(command, options);
  add_id_argument(command, options)->required();
  for (const auto& [name, help] : members) {
    command.add_option(fmt::format("--{}", name), options.members[name], help);
  }
  command.add_option("--data", options.data, "What the timer carries, as JSON");
  command.add_flag("--keep-data", options.keep_data, "Move a timer that exists, with its data");
}

void add_timer_get(CLI::App& timer) {
  auto& command = *timer.add_subcommand("get", "Show a timer");
  auto& options = run_with_api(command, get_timer);
  add_rule_argument(command, options);
  add_id_argument(command, options)->required();
}

void add_timer_fire(CLI::App& timer) {
  auto& command = *timer.add_subcommand("fire", "Send one extra occurrence now; the series stays");
  auto& options = run_with_api<FireOptions>(command, fire_timer);
  command.add_option("--action", options.action,
                     "One of the rule's actions, if not those with no offset");
  add_rule_argument(command, options);
  add_id_argument(command, options)->required();
}

void add_timer_list(CLI::App& timer) {
  auto& command = *timer.add_subcommand("list", "List a rule's timers, soonest first");
  auto& options = run_with_api<ListOptions>(command, list_timers);
  add_rule_argument(command, options);
  add_limit_option(command, options);
  command.add_option("--search", options.filter["q"], "Part of the id, in any letter case");
  command.add_option("--due-after", options.filter["due_after"], "Due at this time or later");
  command.add_option("--due-before", options.filter["due_before"], "Due before this time");
}

}  // namespace

void add_timer_commands(CLI::App& app) {
  auto& timer = *app.add_subcommand("timer", "Set, show, cancel and list timers");
  timer.require_subcommand(1);
  add_timer_set(timer);
  add_timer_get(timer);
  add_timer_cancel_command(timer);
  add_timer_fire(timer);
  add_timer_list(timer);
  add_timer_history_command(timer);
}

}  // namespace ticktally::cli
