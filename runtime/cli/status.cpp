#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "runtime/cli/api_options.hpp"
#include "runtime/cli/remote_api.hpp"
#include "runtime/cli/terminal.hpp"

namespace ticktally::cli {
namespace {

void add_tree_rows(const Json& node, std::size_t depth, Json& rows) {
  auto row = node;
  row.erase("children");
  row["actor"] = std::string(2 * depth, ' ') + node.at("name").get<std::string>();
  rows.push_back(std::move(row));
  for (const auto& child : node.at("children")) {
    add_tree_rows(child, depth + 1, rows);
  }
}

/// A row for each member of `named`, with its name in the first column.
void print_figures(const Json& named, const std::vector<std::string>& columns) {
  auto rows = Json::array();
  for (const auto& [name, figures] : named.items()) {
    rows.push_back(figures);
    rows.back()[columns.front()] = name;
  }
  if (!rows.empty()) {
    print_table(rows, columns);
    fmt::print("\n");
  }
}

void print_status_tables(const Json& status) {
  print_figures(status.at("rules"), {"rule", "timers", "queued", "dead", "paused"});
  print_figures(status.at("counters"), {"counter", "live", "sealed", "dead", "flush_error"});
  if (const auto& tree = status.at("tree"); !tree.is_null()) {
    auto rows = Json::array();
    add_tree_rows(tree, 0, rows);
    print_table(rows, {"actor", "type", "state", "restarts", "last_error"});
  }
  const auto elsewhere = status.value("elsewhere", Json::object());
  for (const auto& [kind, names] : elsewhere.items()) {
    if (!names.empty()) {
      fmt::print("{} in Redis that the file lacks: {}\n", kind, printable(dump_json(names)));
    }
  }
  // An engine of release 0.1.0 has outages, but no findings.
  for (const auto& [server, reason] : status.at("outages").items()) {
    fmt::print("{} is down: {}\n", server, printable(reason.get<std::string>()));
  }
  if (const auto findings = status.value("findings", Json::array()); !findings.empty()) {
    fmt::print("\n");
    print_table(findings, {"level", "subject", "since", "text"});
  } else if (status.contains("findings")) {
    fmt::print("\nNo findings.\n");
  }
}

Json status_from(RemoteApi engine) {
  auto status = engine.call("GET", "/v1/status");
  if (!status.contains("tree")) {
    throw Error{Fault::unavailable, "the server answered 200, and no status"};
  }
  return status;
}

/// If the file's engine does not answer, this shows what the servers have, and then fails.
void show_status(const ConfigOption& config, const EngineOption& engine, bool json) {
  const auto print = json ? print_json : print_status_tables;
  if (const auto remote = engine.at_url()) {
    return print(status_from(*remote));
  }
  auto local = local_api_for(config);
  local.require_counters("");
  try {
    print(status_from(engine.of_file(local.jobs().config.http, TokenScope::read)));
  } catch (const Error&) {
    print(local.call("GET", "/v1/status"));
    throw;
  }
}

}  // namespace

void add_status_command(CLI::App& app) {
  auto& command = *app.add_subcommand("status", "Show the rules, the counters and the actors");
  auto json = std::make_shared<bool>();
  add_json_flag(command, *json);
  command.callback([json, config = ConfigOption{command}, engine = EngineOption{command}] {
    show_status(config, engine, *json);
  });
}

}  // namespace ticktally::cli
