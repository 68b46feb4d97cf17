// The rules on the values of a configuration, whether it came from a file or from code.

#include <fmt/core.h>
#include <algorithm>
#include <utility>
#include <vector>

#include <ticktally/config.hpp>

#include "config/action.hpp"
#include "config/actions/keys.hpp"
#include "config/actions/mail_session.hpp"
#include "config/counters.hpp"
#include "config/refusal.hpp"
#include "config/rule_actions.hpp"
#include "config/stored_name.hpp"
#include "config/tokens.hpp"
#include "core/calendar/repeat.hpp"
#include "core/calendar/zone.hpp"
#include "core/limits.hpp"
#include "core/text/databases.hpp"
#include "core/text/endpoint.hpp"
#include "core/text/ip_address.hpp"
#include "core/text/pattern.hpp"

namespace ticktally {
namespace {

using namespace config;

constexpr std::size_t name_bytes = 64;

void check_duration(const std::string& path, Duration value, Duration least = Duration{1}) {
  expect(least <= value && value <= limits::duration, path,
         fmt::format("a duration from {}ms to 100 years", least.count()));
}

void check_name(const std::string& path, const std::string& name, std::string_view marks = "_-") {
  const auto allowed = [marks](char byte) {
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
           (byte >= '0' && byte <= '9') || marks.find(byte) != std::string_view::npos;
  };
  expect(
      !name.empty() && name.size() <= name_bytes && std::all_of(name.begin(), name.end(), allowed),
      path, fmt::format("a name of 1 to {} characters from [A-Za-z0-9{}]", name_bytes, marks));
}

void check(const RedisConfig& redis) {
  at_path("redis.url", [&] { return parse_redis_url(redis.url); });
  check_name("redis.namespace", redis.name_space, "_.:-");
  check_range("redis.min_replicas", redis.min_replicas, 0, 100);
  expect(redis.ca_file.empty() || std::filesystem::is_regular_file(redis.ca_file), "redis.ca_file",
         "a file of certificates");
  const auto& sentinel = redis.sentinel;
  if (!sentinel.master.empty() || !sentinel.nodes.empty()) {
    require("redis.sentinel.master", sentinel.master, "the name that Sentinel has for the master");
    expect(!sentinel.nodes.empty(), "redis.sentinel.nodes", "at least one host:port");
  }
  for (const auto& node : sentinel.nodes) {
    at_path("redis.sentinel.nodes", [&] { return parse_sentinel_node(node, {}); });
  }
}

void check(const DatabaseConfig& database) {
  if (!database.url.empty()) {
    at_path("database.url", [&] { return database_of(database.url); });
  }
  check_range("database.connections", database.connections, 1, 256);
}

/// `ADDRESS` or `NAME <ADDRESS>`. Composing a mail has the last word; this finds slips at start.
bool looks_like_mailbox(std::string_view text) {
  constexpr auto none = std::string_view::npos;
  if (std::any_of(text.begin(), text.end(), [](unsigned char byte) { return byte < ' '; })) {
    return false;
  }
  if (const auto open = text.rfind('<'); open != none && text.ends_with('>')) {
    const std::string_view name = text.substr(0, open);
    const std::string_view unquoted = name.starts_with('"') ? name.substr(name.rfind('"')) : name;
    if (name.rfind('"') == 0 || unquoted.find_first_of("@,;<>") != none) {
      return false;
    }
    text = text.substr(open + 1, text.size() - open - 2);
  }
  const auto at = text.find('@');
  return at != none && at != 0 && at + 1 < text.size() && at == text.rfind('@') &&
         text.find_first_of(" \"(),:;<>[\\]") == none;
}

void check_mail_url(const std::string& url) {
  if (url.empty() || (url.starts_with("maildir:") && url != "maildir:")) {
    return;
  }
  expect(!url.starts_with("smtp") || url.find('@') == std::string::npos, "mail.url",
         "no login in the URL; put it in mail.user and mail.password");
  expect(is_smtp_url(url), "mail.url", "smtp://HOST[:PORT], smtps://HOST[:PORT] or maildir:PATH");
}

void check(const MailConfig& mail) {
  check_mail_url(mail.url);
  expect(mail.from.empty() || looks_like_mailbox(mail.from), "mail.from",
         "one address, such as HR <hr@example.com>; put a name with a comma in double quotes");
  check_mail_session(mail);
  check_ca_file("mail.ca_file", mail.ca_file);
  check_range("mail.connections", mail.connections, 1, 256);
  check_rate("mail.per_second", mail.per_second);
  check_range("mail.per_day", mail.per_day, 0, 1'000'000'000);
}

void check(const HttpConfig& http) {
  for (const std::string& origin : http.origins) {
    const std::string sent = at_path("http.origins", [&] { return parse_origin(origin); });
    expect(origin == sent, "http.origins", sent + ", as browsers send it");
  }
  for (const std::string& proxy : http.trusted_proxies) {
    expect(parse_network(proxy).has_value(), "http.trusted_proxies",
           "IP addresses, or networks such as 10.0.0.0/8");
  }
  check_duration("http.idle_timeout", http.idle_timeout, std::chrono::seconds{1});
  if (http.listen.empty()) {
    return;
  }
  if (!at_path("http.listen", [&] { return parse_endpoint(http.listen); }).loopback() &&
      http.tokens.empty()) {
    require("http.token", http.token, "a token, since http.listen is not a loopback address");
  }
}

void check(const EngineConfig& engine) {
  check_range("engine.threads", engine.threads, 0, 256);
  check_duration("engine.lease", engine.lease, Duration{100});
}

void check(const std::string& path, const RetryPolicy& retry) {
  check_range(path + ".attempts", retry.attempts, 1, 1'000'000);
  check_duration(path + ".first", retry.first);
  check_duration(path + ".max", retry.max);
  expect(retry.max >= retry.first, path + ".max", "a duration no shorter than retry.first");
}

void check(const std::string& rule, const Calendar& calendar) {
  at_path(rule + ".repeat", [&] { return parse_repeat(calendar.repeat); });
  at_path(rule + ".zone", [&] { return Zone{calendar.zone}; });
  expect(calendar.time >= Duration::zero() && calendar.time < std::chrono::days{1}, rule + ".time",
         "a time of day");
  check_range(rule + ".count", calendar.count, 0, 10'000);
}

void check(const std::string& path, const Window& window) {
  constexpr std::chrono::hours day{24};
  expect(window.opens.count() >= 0 && window.opens < day && window.closes.count() > 0 &&
             window.closes <= day && window.opens != window.closes,
         path + ".hours", "two different times of day, such as 09:00-17:00");
  expect(std::ranges::count(window.days, true) > 0, path + ".days", "at least one day");
  expect(window.except.size() <= 1000, path + ".except", "1000 dates at most");
}

void check_queries(const std::string& path, const Rule& rule, const DatabaseConfig& database) {
  if (const auto& source = rule.source) {
    require(path + ".source.query", source->query,
            "a SELECT with a column `id` and a date or time");
    check_duration(path + ".source.every", source->every, Duration{100});
    check_duration(path + ".source.full_every", source->full_every, Duration{100});
    expect(source->max_cancel >= 0 && source->max_cancel <= 1, path + ".source.max_cancel",
           "a share from 0 to 1");
  }
  expect(rule.lookup.empty() || rule.lookup.find(":id") != std::string::npos, path + ".lookup",
         "a query with :id, which stands for the timer's id");
  if (rule.source || !rule.lookup.empty()) {
    require("database.url", database.url, "a URL, since " + path + " has a query");
  }
}

void check_actions(const std::string& rule_path, const Rule& rule, const Config& config) {
  expect(rule.actions.size() <= 16, rule_path + ".actions", "16 actions at most");
  for (const auto& [name, named] : actions_of(rule)) {
    auto path = rule_path;
    if (!rule.actions.empty()) {
      path += ".actions." + name;
      check_name(path, name);
      check(path + ".retry", named.retry.value());
      expect(std::chrono::abs(named.offset.nominal()) <= std::chrono::days{3660}, path + ".offset",
             "ten years at most");
    }
    path += fmt::format(".{}", action_kind(named.action));
    std::visit([&](const auto& action) { check_action(path, action, config); }, named.action);
  }
}

void check_bounds(const std::string& path, const Rule& rule) {
  if (rule.history) {
    check_duration(path + ".history.keep", rule.history->keep);
    check_range(path + ".history.max", rule.history->max, 0, 10'000'000);
  }
  if (rule.keep_dead) {
    check_duration(path + ".keep_dead", *rule.keep_dead);
  }
  check_range(path + ".max_queued", rule.max_queued, 1, 1'000'000'000);
  expect(!rule.keys.empty() || rule.keep_value, path + ".keep_value", "a rule with `keys`");
  expect(!rule.keys.empty() || rule.on_evict == OnEvict::keep, path + ".on_evict",
         "a rule with `keys`");
}

template <class Named>
void check_stored_names(const std::string& section, const Named& named) {
  std::map<std::string, std::string> users;
  for (const auto& [name, settings] : named) {
    const auto path = fmt::format("{}.{}", section, name);
    check_name(path, name);
    check_name(path + ".stored_as", stored_name_of(name, settings));
    const auto [other, first] = users.emplace(stored_name_of(name, settings), path);
    expect(first, path + ".stored_as", "another stored name than that of " + other->second);
  }
}

void check_timers(const Config& config) {
  std::vector<std::pair<std::string, Pattern>> watched;
  for (const auto& entry : config.timers) {
    const std::string path = "timers." + entry.first;
    const Rule& rule = entry.second;
    if (!rule.keys.empty()) {
      Pattern keys = at_path(path + ".keys", [&] { return Pattern{rule.keys}; });
      for (const auto& [other, pattern] : watched) {
        if (keys.overlaps(pattern)) {
          refuse(path + ".keys", "expected a pattern that does not overlap " + other + ".keys");
        }
      }
      watched.emplace_back(path, std::move(keys));
    }
    check(path, rule.calendar);
    if (rule.stale_after) {
      check_duration(path + ".stale_after", *rule.stale_after);
    }
    check(path + ".retry", rule.retry);
    check_bounds(path, rule);
    if (rule.window) {
      check(path + ".window", *rule.window);
    }
    check_queries(path, rule, config.database);
    check_actions(path, rule, config);
  }
}

}  // namespace

void validate(const Config& config) {
  check(config.redis);
  check(config.database);
  check(config.mail);
  check(config.http);
  check_tokens(config);
  check(config.engine);
  check_stored_names("timers", config.timers);
  check_stored_names("counters", config.counters);
  check_timers(config);
  check_counters(config);
}

}  // namespace ticktally
