// The keys of the configuration file, one a line. validate.cpp has the rules on their values, and
// actions/ has both for each action.

#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>

#include <ticktally/config.hpp>

#include "config/action.hpp"
#include "config/actions/mail_session.hpp"
#include "config/counters.hpp"
#include "config/reader.hpp"
#include "config/refusal.hpp"
#include "core/calendar/time_text.hpp"
#include "core/calendar/window.hpp"
#include "core/text/endpoint.hpp"

namespace ticktally {
namespace config {

// These overloads are static, since `Section::key` would not find them in an unnamed namespace.

static void read(const Node& node, SentinelConfig& sentinel) {
  Section section{node};
  section.key("master", sentinel.master);
  section.key("nodes", sentinel.nodes);
  section.finish();
}

static void read(const Node& node, RedisConfig& redis) {
  Section section{node};
  section.key("url", redis.url);
  section.key("namespace", redis.name_space);
  section.key("sentinel", redis.sentinel);
  section.path("ca_file", redis.ca_file);
  section.key("min_replicas", redis.min_replicas);
  section.key("tls_name", redis.tls_name);
  section.key("tls_verify", redis.tls_verify);
  section.finish();
}

/// Makes the path in `SCHEME:PATH` start from the configuration file's folder.
static void resolve_path(std::string& url, const std::string& scheme, const Node& node) {
  if (url.starts_with(scheme) && url != scheme) {
    url = scheme + (node.folder / url.substr(scheme.size())).string();
  }
}

static void read(const Node& node, DatabaseConfig& database) {
  Section section{node};
  section.key("url", database.url);
  section.key("connections", database.connections);
  section.finish();
  resolve_path(database.url, "sqlite:", node);
}

static void read(const Node& node, MailConfig& mail) {
  Section section{node};
  section.key("url", mail.url);
  section.key("from", mail.from);
  section.key("user", mail.user);
  section.key("password", mail.password);
  section.path("ca_file", mail.ca_file);
  section.key("connections", mail.connections);
  section.key("per_second", mail.per_second);
  section.key("per_day", mail.per_day);
  section.key("probe", mail.probe);
  section.key("ehlo", mail.ehlo);
  if (const auto oauth = section.find("oauth")) {
    mail.oauth = read_oauth(*oauth);
  }
  section.finish();
  resolve_path(mail.url, "maildir:", node);
}

static void read(const Node& node, std::vector<ApiToken>& tokens) {
  expect(node.json.is_array(), node.path, "a list of objects with name, token and allow");
  for (const auto& element : node.json) {
    Section section{
        {element, fmt::format("{}.{}", node.path, tokens.size()), node.folder, node.notes}};
    auto& token = tokens.emplace_back();
    section.key("name", token.name);
    section.key("token", token.token);
    section.key("allow", token.allow);
    section.finish();
  }
}

static void read(const Node& node, HttpConfig& http) {
  Section section{node};
  section.key("listen", http.listen);
  section.key("token", http.token);
  section.key("tokens", http.tokens);
  section.key("origins", http.origins);
  section.key("idle_timeout", http.idle_timeout);
  section.key("trusted_proxies", http.trusted_proxies);
  section.finish();
  for (std::string& origin : http.origins) {
    origin = at_path("http.origins", [&] { return parse_origin(origin); });
  }
}

static void read(const Node& node, LogLevel& level) {
  level = static_cast<LogLevel>(read_choice(node, {"debug", "info", "warning", "error", "off"}));
}

static void read(const Node& node, LogFormat& format) {
  format = static_cast<LogFormat>(read_choice(node, {"text", "json"}));
}

static void read(const Node& node, EngineConfig& engine) {
  Section section{node};
  section.key("threads", engine.threads);
  section.key("lease", engine.lease);
  section.key("log_level", engine.log_level);
  section.key("log_format", engine.log_format);
  section.finish();
}

static void read(const Node& node, RetryPolicy& retry) {
  Section section{node};
  section.key("attempts", retry.attempts);
  section.key("first", retry.first);
  section.key("max", retry.max);
  section.finish();
}

static void read(const Node& node, std::optional<HistoryConfig>& history) {
  history.emplace();
  if (node.json.is_boolean()) {
    history->max = node.json.get<bool>() ? history->max : 0;
    return;
  }
  expect(node.json.is_object(), node.path, "true, false, or an object with keep and max");
  Section section{node};
  section.key("keep", history->keep);
  section.key("max", history->max);
  section.finish();
}

static void read(const Node& node, LeapDay& leap_day) {
  leap_day = static_cast<LeapDay>(read_choice(node, {"feb28", "mar1"}));
}

static void read(const Node& node, CatchUp& catch_up) {
  catch_up = static_cast<CatchUp>(read_choice(node, {"latest", "all"}));
}

static void read(const Node& node, OnEvict& on_evict) {
  on_evict = static_cast<OnEvict>(read_choice(node, {"keep", "cancel"}));
}

/// Reads whichever actions the rule has, and returns the keys of all kinds.
template <class... Kinds>
static std::string read_actions(Section& rule, std::vector<std::variant<Kinds...>>& actions) {
  const auto read_if_there = [&]<class Kind>(Kind action) {
    if (const auto node = rule.find(std::string{Kind::kind})) {
      read_action(*node, action);
      actions.emplace_back(std::move(action));
    }
  };
  (read_if_there(Kinds{}), ...);
  return fmt::format("{}", fmt::join(std::array{Kinds::kind...}, ", "));
}

/// Reads a string, and has `parse` make something of it.
template <class Parse>
static void parse_key(Section& section, const std::string& name, const Parse& parse) {
  if (const auto node = section.find(name)) {
    std::string text;
    read(*node, text);
    at_path(node->path, [&] { parse(text); });
  }
}

static void read(const Node& node, NamedAction& named) {
  std::vector<Action> actions;
  Section section{node};
  parse_key(section, "offset", [&](const auto& text) { named.offset = parse_offset(text); });
  if (const auto retry = section.find("retry")) {
    read(*retry, named.retry.emplace());
  }
  const auto kinds = read_actions(section, actions);
  section.finish();
  expect(actions.size() == 1, node.path, "exactly one action: " + kinds);
  named.action = std::move(actions.front());
}

static void read(const Node& node, Window::Shift& shift) {
  shift = static_cast<Window::Shift>(read_choice(node, {"later", "earlier"}));
}

static void read(const Node& node, std::optional<Window>& given) {
  auto& window = given.emplace();
  std::vector<std::string> except;
  Section section{node};
  parse_key(section, "hours", [&](const auto& text) { read_window_hours(text, window); });
  parse_key(section, "days", [&](const auto& text) { read_window_days(text, window); });
  section.key("except", except);
  section.key("shift", window.shift);
  section.finish();
  for (const auto& day : except) {
    window.except.insert(at_path(node.path + ".except", [&] { return parse_date(day); }));
  }
}

static void read(const Node& node, std::optional<SourceConfig>& given) {
  auto& source = given.emplace();
  Section section{node};
  section.key_or_file("query", source.query);
  section.key("every", source.every);
  section.key("changed_column", source.changed_column);
  section.key("full_every", source.full_every);
  section.key("max_cancel", source.max_cancel);
  section.finish();
}

static void read(const Node& node, Rule& rule) {
  std::vector<Action> actions;
  Section section{node};
  section.key("keys", rule.keys);
  section.key("repeat", rule.calendar.repeat);
  section.key("zone", rule.calendar.zone);
  section.time_of_day("time", rule.calendar.time);
  section.key("leap_day", rule.calendar.leap_day);
  section.key("catch_up", rule.calendar.catch_up);
  section.key("stale_after", rule.stale_after);
  section.key("retry", rule.retry);
  section.key("stored_as", rule.stored_as);
  section.key("history", rule.history);
  section.key("keep_dead", rule.keep_dead);
  section.key("max_queued", rule.max_queued);
  section.key("keep_value", rule.keep_value);
  section.key("on_evict", rule.on_evict);
  section.key("count", rule.calendar.count);
  section.key("window", rule.window);
  section.key("source", rule.source);
  section.key_or_file("lookup", rule.lookup);
  section.key("actions", rule.actions);
  const auto kinds = read_actions(section, actions);
  section.finish();
  if (actions.size() != (rule.actions.empty() ? 1 : 0)) {
    refuse(node.path, "expected exactly one action: " + kinds + "; or else `actions`");
  }
  if (!actions.empty()) {
    rule.action = std::move(actions.front());
  }
}

static void read(const Node& node, Config& config) {
  Section section{node};
  section.key("redis", config.redis);
  section.key("database", config.database);
  section.key("mail", config.mail);
  section.key("http", config.http);
  section.key("engine", config.engine);
  section.key("timers", config.timers);
  section.key("counters", config.counters);
  section.finish();
}

}  // namespace config

Config config::load_file(const std::filesystem::path& file, VariableNotes& notes) {
  const std::string text = config::read_file(file);
  const std::filesystem::path folder = std::filesystem::absolute(file).parent_path();
  return config::at_path(file.string(), [&] {
    Config loaded;
    loaded.http.listen = "127.0.0.1:8080";
    const Json json = parse_commented_json(text);
    config::read({json, "", folder, notes}, loaded);
    config::order_columns(text, loaded);
    validate(loaded);
    loaded.empty_secrets = notes.empty;
    return loaded;
  });
}

Config load_config(const std::filesystem::path& file) {
  config::VariableNotes notes;
  return config::load_file(file, notes);
}

}  // namespace ticktally
