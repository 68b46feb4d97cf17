#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <ticktally/calendar.hpp>
#include <ticktally/counter.hpp>
#include <ticktally/retry_policy.hpp>
#include <ticktally/time.hpp>

/// The settings of one engine. docs/configuration.md describes each; an empty string is "not set".
namespace ticktally {

struct SentinelConfig {
  /// If set, the master is found through the nodes, and `redis.url` gives all but its address.
  std::string master;
  /// Each `host:port`, or a Redis URL.
  std::vector<std::string> nodes;

  bool operator==(const SentinelConfig&) const = default;
};

struct RedisConfig {
  std::string url = "redis://127.0.0.1:6379/0";
  /// The file's `namespace`.
  std::string name_space = "ticktally";
  SentinelConfig sentinel;
  std::string ca_file;
  int min_replicas = 0;
  /// The name that every node's certificate must have, in place of the node's own.
  std::string tls_name;
  bool tls_verify = true;
};

struct DatabaseConfig {
  std::string url;
  int connections = 2;

  bool operator==(const DatabaseConfig&) const = default;
};

/// How to get the access tokens for a login by XOAUTH2.
struct OAuthConfig {
  std::string token_url;
  std::string client_id;
  std::string client_secret;
  std::string scope;
  /// Without one, the client's own credentials get the tokens.
  std::string refresh_token;
  /// For `token_url`.
  std::string ca_file;

  bool operator==(const OAuthConfig&) const = default;
};

struct MailConfig {
  std::string url;
  std::string from;
  std::string user;
  std::string password;
  std::string ca_file;
  int connections = 8;
  /// For all engines together; 0 is no limit.
  double per_second = 0;
  /// For all engines together, over any 24 hours; 0 is no limit.
  std::int64_t per_day = 0;
  /// Whether an idle engine connects every few seconds, to notice an outage before a mail is due.
  bool probe = true;
  /// The name in EHLO, if not this machine's full name.
  std::string ehlo;
  /// In place of `password`.
  std::optional<OAuthConfig> oauth;

  bool operator==(const MailConfig&) const = default;
};

/// A token that may do only some things.
struct ApiToken {
  /// For the log.
  std::string name;
  std::string token;
  /// Each is `read`, `timers`, `timers:RULE`, `counters`, `counters:COUNTER` or `admin`.
  std::vector<std::string> allow;

  bool operator==(const ApiToken&) const = default;
};

struct HttpConfig {
  /// `host:port`. When empty, the engine does not listen.
  std::string listen;
  /// It may do everything.
  std::string token;
  /// Allowed by CORS, such as `https://example.com`; `*` is any.
  std::vector<std::string> origins;
  /// For a kept connection between requests. Longer than the usual load balancers keep one.
  Duration idle_timeout = std::chrono::seconds{620};
  /// Addresses, or networks such as `10.0.0.0/8`, whose `X-Forwarded-For` is believed.
  std::vector<std::string> trusted_proxies;
  std::vector<ApiToken> tokens;
};

enum class LogLevel { debug, info, warning, error, off };

enum class LogFormat { text, json };

/// One line of the log.
struct LogRecord {
  LogLevel level = LogLevel::info;
  std::string text;
  /// What the line is about: `rule`, `counter`, `id` and `event`, where they apply.
  std::map<std::string, std::string, std::less<>> fields;
};

struct EngineConfig {
  /// How many shards each job has; 0 is one per core.
  int threads = 0;
  Duration lease = std::chrono::seconds{30};
  LogLevel log_level = LogLevel::info;
  LogFormat log_format = LogFormat::text;
  /// For a host: takes the lines in place of standard error, one at a time, on the log's own
  /// thread. A reload does not change it.
  std::function<void(const LogRecord&)> log_sink;
};

/// The template of each header's value, by the header's name.
using HeaderTemplates = std::map<std::string, std::string, std::less<>>;

struct Attachment {
  /// A template for the file's name, as the recipient sees it.
  std::string name;
  /// If set, the file is inline, and the HTML shows it as `cid:` and this.
  std::string cid;
  std::string type = "application/octet-stream";
  /// The file's bytes, which copies of a configuration share.
  std::shared_ptr<const std::string> content;

  bool operator==(const Attachment& other) const {
    return name == other.name && cid == other.cid && type == other.type &&
           (content && other.content ? *content == *other.content : content == other.content);
  }
};

/// A mail's templates in one language. An empty one is taken from the next wider locale.
struct MailLocale {
  std::string subject;
  std::string text;
  std::string html;

  bool operator==(const MailLocale&) const = default;
};

/// Every string is a Mustache template.
struct MailAction {
  static constexpr std::string_view kind = "mail";

  std::string to;
  std::string subject;
  std::string text;
  std::string html;
  std::string from;
  std::string reply_to;
  /// If the file's `to` is a list, all but its first.
  std::vector<std::string> more_to;
  std::vector<std::string> cc;
  std::vector<std::string> bcc;
  HeaderTemplates headers;
  std::vector<Attachment> attachments;
  /// By the event's `data.locale`.
  std::map<std::string, MailLocale, std::less<>> locales;

  bool operator==(const MailAction&) const = default;
};

struct StreamAction {
  static constexpr std::string_view kind = "stream";

  std::string key;
  /// 0 is no limit.
  std::int64_t max_length = 0;

  bool operator==(const StreamAction&) const = default;
};

struct WebhookAction {
  static constexpr std::string_view kind = "webhook";

  /// A template after the host.
  std::string url;
  /// `whsec_` and base64, as Standard Webhooks has it.
  std::string secret;
  Duration timeout = std::chrono::seconds{15};
  /// Requests under way at once, on each engine.
  int concurrency = 8;
  /// For all engines together; 0 is no limit.
  double per_second = 0;
  /// If the file's `secret` is a list, all but its first.
  std::vector<std::string> more_secrets;
  std::string method = "POST";
  HeaderTemplates headers;
  /// JSON text whose strings are templates, to send in place of the event.
  std::string body;
  std::string ca_file;

  bool operator==(const WebhookAction&) const = default;
};

/// Sends each event to an actor of the program that embeds the engine.
struct ActorAction {
  static constexpr std::string_view kind = "actor";

  /// As the host registers it.
  std::string name;
  Duration timeout = std::chrono::seconds{15};
  /// Events that await an answer, on each engine.
  int concurrency = 8;

  bool operator==(const ActorAction&) const = default;
};

using Action = std::variant<MailAction, StreamAction, WebhookAction, ActorAction>;

/// The action's key in a rule, such as `mail`.
inline std::string_view action_kind(const Action& action) {
  return std::visit([]<class Kind>(const Kind&) { return Kind::kind; }, action);
}

/// One of a rule's `actions`.
struct NamedAction {
  Action action;
  Offset offset;
  /// In place of the rule's.
  std::optional<RetryPolicy> retry;

  bool operator==(const NamedAction&) const = default;
};

/// A query whose rows are a rule's timers.
struct SourceConfig {
  std::string query;
  Duration every = std::chrono::minutes{1};
  /// If set, the runs between full ones read only the rows in which this column has grown.
  std::string changed_column;
  Duration full_every = std::chrono::hours{1};
  /// A run that would cancel over 100 timers, and more than this share of all, cancels none.
  double max_cancel = 0.5;

  bool operator==(const SourceConfig&) const = default;
};

/// How much of the record of its deliveries a rule keeps. The oldest records go first.
struct HistoryConfig {
  Duration keep = std::chrono::days{30};
  /// 0 keeps no history.
  std::int64_t max = 100'000;

  bool operator==(const HistoryConfig&) const = default;
};

/// What the eviction of a watched key means for its timer.
enum class OnEvict { keep, cancel };

struct Rule {
  /// The pattern of the Redis keys to watch, with one `{id}`, if any are.
  std::string keys;
  Calendar calendar;
  std::optional<Duration> stale_after;
  RetryPolicy retry;
  Action action;
  /// The name under which the rule is kept in Redis, if it is not the rule's own.
  std::string stored_as;
  /// If not set, a stream has no history, and any other action has the default one.
  std::optional<HistoryConfig> history;
  /// How long dead letters are kept; if not set, for ever.
  std::optional<Duration> keep_dead;
  /// While this many deliveries wait, timers that fall due wait in the index instead.
  std::int64_t max_queued = 1'000'000;
  /// Whether a watched key's value is copied into its timer, to be the event's data.
  bool keep_value = true;
  OnEvict on_evict = OnEvict::keep;
  /// If there are any, `action` is ignored.
  std::map<std::string, NamedAction, std::less<>> actions;
  std::optional<Window> window;
  std::optional<SourceConfig> source;
  /// A query that runs before each attempt, with `:id` bound.
  std::string lookup;

  bool operator==(const Rule&) const = default;
};

struct Config {
  RedisConfig redis;
  DatabaseConfig database;
  MailConfig mail;
  HttpConfig http;
  EngineConfig engine;
  std::map<std::string, Rule, std::less<>> timers;
  std::map<std::string, Counter, std::less<>> counters;
  /// Set by `load_config`, for a warning: the paths of the secrets that a variable has left empty.
  std::vector<std::string> empty_secrets;
};

/// What differs between two configurations, as paths of the file: `timers.NAME`, `counters.NAME`,
/// or a key of another section, such as `http.token`.
struct ConfigChanges {
  std::vector<std::string> added;
  std::vector<std::string> changed;
  std::vector<std::string> removed;
};

/// Reads and validates a configuration file.
/// @throws Error that names the key at fault and what was expected.
Config load_config(const std::filesystem::path& file);

/// Checks a configuration that was made in code.
/// @throws Error as `load_config` does.
void validate(const Config& config);

}  // namespace ticktally
