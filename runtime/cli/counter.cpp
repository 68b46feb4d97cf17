#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "core/counters/decimal.hpp"
#include "core/text/number.hpp"
#include "runtime/cli/api_options.hpp"
#include "runtime/cli/terminal.hpp"

namespace ticktally::cli {
namespace {

struct CounterOptions : ApiOptions {
  std::string column;
  std::string bucket;
  /// As text, since CLI11 would read 010 as octal.
  std::string step = "1";
  std::optional<std::string> value;
  std::vector<std::string> ids;
  std::string member;
};

/// `query` is empty, or starts with `&`.
std::string counter_path(const CounterOptions& options, const std::string& id,
                         std::string query = {}) {
  query += options.column.empty() ? "" : "&column=" + escaped(options.column);
  query += options.bucket.empty() ? "" : "&bucket=" + escaped(options.bucket);
  return fmt::format("/v1/counters/{}{}{}", escaped(options.name), id.empty() ? "" : "/" + id,
                     query.empty() ? "" : "?" + query.substr(1));
}

void add_step(CommandApi& api, const CounterOptions& options) {
  const auto path = counter_path(options, escaped(options.id));
  if (options.value) {
    api.call("POST", path, dump_json({{"value", *options.value}}));
    print_count("written", 1, options.json);
    return;
  }
  if (const auto step = parse_integer<std::int64_t>(options.step)) {
    api.call("POST", path, dump_json({{"step", *step}}));
    print_count("added", *step, options.json);
    return;
  }
  const auto units = parse_decimal(options.step, largest_scale);
  const auto step = format_decimal(units.value_or(0), largest_scale);
  if (!units || options.step.find('.') == std::string::npos) {
    throw Error{Fault::invalid, "STEP: expected a whole number of up to 63 bits, or a decimal one"};
  }
  api.call("POST", path, fmt::format(R"({{"step":"{}"}})", step));
  fmt::print(fmt::runtime(options.json ? "{{\"added\":{}}}\n" : "added {}\n"), step);
}

// With --json the text is passed on as it is, since a sum may not fit the JSON library's numbers.
void get_counts(CommandApi& api, const CounterOptions& options) {
  api.require_counters(options.name);
  const bool one = options.ids.size() == 1;
  std::string query;
  for (const auto& id : options.ids) {
    query += "&id=" + escaped(id);
  }
  const auto text = api.call_for_text("GET", one ? counter_path(options, escaped(options.ids[0]))
                                                 : counter_path(options, "", query));
  if (options.json) {
    fmt::print("{}\n", text);
    return;
  }
  const auto answer = Json::parse(text);
  std::vector<std::string> columns{"total", "stored", "pending", "parked"};
  auto rows = Json::array();
  if (one) {
    rows.push_back(answer);
  } else {
    columns.insert(columns.begin(), "id");
    for (const auto& count : answer.at("counts").items()) {
      rows.emplace_back(count.value())["id"] = count.key();
    }
  }
  print_table(rows, columns);
}

void show_top(CommandApi& api, const CounterOptions& options) {
  api.require_counters(options.name);
  const auto text =
      api.call_for_text("GET", counter_path(options, "", fmt::format("&top={}", options.limit)));
  if (options.json) {
    fmt::print("{}\n", text);
  } else {
    print_table(Json::parse(text).at("top"), {"id", "stored"});
  }
}

void call_member(CommandApi& api, const CounterOptions& options, const std::string& method) {
  const auto answer = api.call(
      method, counter_path(options, escaped(options.id) + "/members/" + escaped(options.member)));
  if (options.json) {
    fmt::print("{}\n", dump_json(answer));
  } else {
    print_table(Json::array({answer}), {"member", "changed"});
  }
}

template <class Work>
CounterOptions& counter_command(CLI::App& command, Work work) {
  auto& options = run_with_api<CounterOptions>(command, work);
  command.add_option("NAME", options.name, "The counter's name")->required();
  command.add_option("--column", options.column, "One of its columns, if not the first");
  command.add_option("--bucket", options.bucket, "Such as 2027-03-14, if not the present one");
  return options;
}

}  // namespace

void add_counter_commands(CLI::App& app) {
  constexpr auto id_help = "The row, as the counter's `id` names it";
  auto& counter = *app.add_subcommand("counter", "Add to a count, or show one");
  counter.require_subcommand(1);

  auto& add = *counter.add_subcommand("add", "Add to a count");
  auto& adding = counter_command(add, add_step);
  add.add_option("ID", adding.id, id_help)->required();
  auto* step =
      add.add_option("STEP", adding.step, "A number, which may be negative")->capture_default_str();
  add.add_option_function<std::string>(
         "--value", [&adding](const std::string& value) { adding.value = value; },
         "In place of STEP, for a max, min or last column")
      ->excludes(step);

  auto& get = *counter.add_subcommand("get", "Show counts, and where their parts are");
  auto& getting = counter_command(get, get_counts);
  get.add_option("ID", getting.ids, id_help)->required();

  auto& top = *counter.add_subcommand("top", "Show the ids with the highest stored counts");
  auto& topmost = counter_command(top, show_top);
  topmost.limit = 10;
  add_limit_option(top, topmost);

  const auto member_command = [&](const char* name, const char* method, const char* help) {
    auto& command = *counter.add_subcommand(name, help);
    auto& options =
        counter_command(command, [method](CommandApi& api, const CounterOptions& given) {
          call_member(api, given, method);
        });
    command.add_option("ID", options.id, id_help)->required();
    command.add_option("MEMBER", options.member, "Such as a user's id")->required();
  };
  member_command("join", "PUT", "Count a member for an id, unless it is counted");
  member_command("leave", "DELETE", "Take a member's count back");
  member_command("member", "GET", "Show whether a member is counted for an id");
}

}  // namespace ticktally::cli
