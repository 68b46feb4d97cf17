#include <algorithm>
#include <array>
#include <set>

#include "config/counters.hpp"
#include "config/refusal.hpp"
#include "config/rule_actions.hpp"
#include "core/counters/counter_shape.hpp"
#include "core/counters/decimal.hpp"
#include "core/limits.hpp"
#include "core/text/pattern.hpp"

namespace ticktally::config {
namespace {

void check_sql_name(const std::string& path, const std::string& name, const std::string& what) {
  require(path, name, "the name of " + what);
  expect(name.find('\0') == std::string::npos, path, "a name without NUL");
}

/// An expression goes into the flush's statements in parentheses, and must stay inside them.
void check_expression(const std::string& path, const std::string& text) {
  require(path, text, "an SQL expression, such as now()");
  std::string bare;
  char quote = 0;
  for (const char c : text) {
    if (quote != 0) {
      quote = c == quote ? '\0' : quote;
    } else {
      quote = c == '\'' || c == '"' || c == '`' ? c : '\0';
      bare += c;
    }
  }
  int depth = 0;
  for (auto c = bare.begin(); c != bare.end() && depth >= 0; ++c) {
    depth += (*c == '(' ? 1 : 0) - (*c == ')' ? 1 : 0);
  }
  const auto has = [&](const char* part) { return bare.find(part) != std::string::npos; };
  expect(quote == 0 && depth == 0 && !has(";") && !has("?") && !has("--") && !has("/*") &&
             text.find('\0') == std::string::npos,
         path, "one SQL expression, with its quotes and parentheses closed, and no ; ? or comment");
}

void check_counter_columns(const std::string& path, const Counter& counter) {
  constexpr std::size_t most_columns = 32;
  const Counter usual;
  std::set<std::string> used;
  if (counter.key.empty()) {
    check_sql_name(path + ".id_column", counter.id_column, "a column");
    used.insert(counter.id_column);
  } else {
    expect(counter.id_column == usual.id_column && counter.row == usual.row, path + ".key",
           "either `key`, or `id_column` and `row`");
  }
  for (const auto& [name, pattern] : counter.key) {
    check_sql_name(path + ".key", name, "a column");
    used.insert(name);
  }
  if (counter.columns.empty()) {
    check_sql_name(path + ".count_column", counter.count_column, "a column");
    expect(used.insert(counter.count_column).second, path + ".count_column",
           counter.key.empty() ? "another column than id_column" : "a column outside `key`");
  } else {
    expect(counter.count_column.empty(), path + ".columns", "either `columns` or `count_column`");
    expect(counter.columns.size() <= most_columns, path + ".columns", "32 columns at most");
  }
  for (const auto& column : counter.columns) {
    check_sql_name(path + ".columns", column.name, "a column");
    const auto own = path + ".columns." + column.name;
    expect(used.insert(column.name).second, own, "each column once, and none of the key");
    check_range(own + ".scale", column.scale, 0, largest_scale);
  }
  const auto check_expressions = [&](const std::string& setting, const auto& expressions) {
    for (const auto& [name, expression] : expressions) {
      check_sql_name(setting, name, "a column");
      expect(!used.contains(name), setting + "." + name, "a column that is neither key nor count");
      check_expression(setting + "." + name, expression);
    }
  };
  check_expressions(path + ".set", counter.set);
  check_expressions(path + ".on_insert", counter.on_insert);
}

void check_span(const std::string& path, std::optional<Duration> span) {
  expect(!span || (*span >= Duration{1} && *span <= limits::duration), path,
         "a duration from 1ms to 100 years");
}

void check_counter(const std::string& path, const Counter& counter) {
  check_sql_name(path + ".table", counter.table, "a table");
  check_counter_columns(path, counter);
  try {
    std::ignore = CounterShape{counter};
  } catch (const Error& error) {
    throw Error{Fault::invalid, path + "." + error.what()};
  }
  expect(counter.bucket != Bucket::none || counter.zone == Counter{}.zone, path + ".zone",
         "a counter with `bucket`");
  expect(counter.on_insert.empty() || counter.missing_rows == MissingRows::insert,
         path + ".on_insert", R"(a counter with "missing_rows": "insert")");
  expect(!counter.create_table || (counter.key.empty() && counter.columns.empty()),
         path + ".create_table", "false, since only you know the types for `key` and `columns`");
  check_span(path + ".flush_every", counter.flush_every);
  check_range(path + ".max_step", counter.max_step, 1, 1'000'000'000);
  check_range(path + ".client_limit", counter.client_limit, 0, 1'000'000'000);
  expect(counter.is_public || counter.client_limit == 0, path + ".client_limit",
         "a counter that is `public`");
}

void check_members(const std::string& path, const CounterMembers& members, bool is_public) {
  constexpr std::size_t shortest_secret = 16;
  check_span(path + ".keep", members.keep);
  expect(members.secret.size() >= shortest_secret || (members.secret.empty() && !is_public),
         path + ".secret", "16 bytes or more, with which your server signs each page's member");
}

void check_trigger(const std::string& path, const CounterTrigger& trigger,
                   const CounterShape& shape, const Config& config) {
  constexpr std::size_t most_values = 100;
  const auto found = config.timers.find(trigger.rule);
  expect(found != config.timers.end() && found->second.keys.empty(), path + ".rule",
         "the name of a rule in `timers` that has no `keys`");
  const std::array given{!trigger.at.empty(), !trigger.every.empty(), trigger.after.has_value()};
  expect(std::ranges::count(given, true) == 1, path, "exactly one of `at`, `every` and `after`");
  const auto& column =
      shape.columns()[at_path(path, [&] { return shape.column_named(trigger.column); })];
  expect(column.merge == Merge::sum, path + ".column", "a column that is a sum");
  const auto is_count = [&](const std::string& text) {
    const auto units = parse_decimal(text, column.scale).value_or(0);
    return units > 0 && fits_64_bits(units);
  };
  const auto count = fmt::format("above 0, with {} decimal places at most", column.scale);
  expect(trigger.at.size() <= most_values && std::ranges::all_of(trigger.at, is_count),
         path + ".at", "up to 100 numbers " + count);
  expect(trigger.every.empty() || is_count(trigger.every), path + ".every", "a number " + count);
  check_span(path + ".after", trigger.after);
  const auto& rule = found->second;
  expect(!trigger.after || rule.calendar.repeat.empty(), path + ".rule",
         "a rule without `repeat`, whose timer would be pending for ever");
  for (const auto& [name, action] : actions_of(rule)) {
    expect(trigger.after || action.offset.nominal() == Duration{}, path + ".rule",
           "a rule without an `offset`, since `at` and `every` fire at once");
  }
}

/// A digest is the one timer that its rule has for an id, so a second would be lost in it.
void check_digest_rules(const Config& config) {
  std::map<std::string, std::string> paths;
  for (const auto& [name, counter] : config.counters) {
    for (std::size_t i = 0; i < counter.triggers.size(); ++i) {
      if (const auto& trigger = counter.triggers[i]; trigger.after) {
        const auto path = fmt::format("counters.{}.triggers.{}", name, i);
        const auto [other, first] = paths.emplace(trigger.rule, path);
        expect(first, path + ".rule",
               "another rule than that of " + other->second + ", since both have `after`");
      }
    }
  }
}

/// The engine deletes each key that it moves, so the key must not also be something else.
void check_moved_keys(const std::string& name, const CounterShape& shape, const Config& config) {
  const auto path = "counters." + name + ".keys";
  const auto example = shape.example_key();
  for (const auto& [other, counter] : config.counters) {
    expect(other == name || !CounterShape{counter}.field_of_key(example), path,
           "a pattern that does not overlap counters." + other + ".keys");
  }
  for (const auto& [other, rule] : config.timers) {
    expect(rule.keys.empty() || (!Pattern{rule.keys}.match(example) &&
                                 !shape.field_of_key(Pattern{rule.keys}.fill("1"))),
           path, "a pattern that does not overlap timers." + other + ".keys");
  }
}

}  // namespace

void check_counters(const Config& config) {
  constexpr std::size_t most_triggers = 16;
  std::map<std::string, std::string> hashes;
  for (const auto& [name, counter] : config.counters) {
    const std::string path = "counters." + name;
    require(path + ".hash", counter.hash, "the name of a Redis hash");
    const auto [other, first] = hashes.emplace(counter.hash, path);
    expect(first, path + ".hash", "another hash than that of " + other->second);
    check_counter(path, counter);
    if (counter.is_public) {
      if (config.http.tokens.empty()) {
        require("http.token", config.http.token, "a token, since " + path + " is public");
      }
      expect(counter.missing_rows != MissingRows::insert, path + ".missing_rows",
             "park or drop, since anyone could fill the table of a public counter with rows");
    }
    require("database.url", config.database.url, "a URL, since " + path + " writes to SQL");
    if (counter.members) {
      check_members(path + ".members", *counter.members, counter.is_public);
    }
    expect(counter.triggers.size() <= most_triggers, path + ".triggers", "16 triggers at most");
    for (std::size_t i = 0; i < counter.triggers.size(); ++i) {
      check_trigger(fmt::format("{}.triggers.{}", path, i), counter.triggers[i],
                    CounterShape{counter}, config);
    }
  }
  check_digest_rules(config);
  for (const auto& [name, counter] : config.counters) {
    if (!counter.keys.empty()) {
      check_moved_keys(name, CounterShape{counter}, config);
    }
  }
}

}  // namespace ticktally::config
