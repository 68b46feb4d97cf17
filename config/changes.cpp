#include "config/changes.hpp"

#include <fmt/format.h>

#include <ticktally/error.hpp>

#include "core/text/endpoint.hpp"

namespace ticktally {
namespace {

/// The paths of the settings that differ.
struct Differences {
  template <class T>
  void compare(const char* path, const T& running, const T& wanted) {
    if (running != wanted) {
      paths.emplace_back(path);
    }
  }

  std::vector<std::string> paths;
};

std::string without_login(const std::string& redis_url) {
  const auto url = parse_redis_url(redis_url);
  return fmt::format("{} {} {}", url.endpoint.text(), url.database, url.tls);
}

void refuse_restart_settings(const Config& running, const Config& wanted) {
  Differences fixed;
  fixed.compare("redis.url", without_login(running.redis.url), without_login(wanted.redis.url));
  fixed.compare("redis.namespace", running.redis.name_space, wanted.redis.name_space);
  fixed.compare("redis.sentinel", running.redis.sentinel, wanted.redis.sentinel);
  fixed.compare("redis.ca_file", running.redis.ca_file, wanted.redis.ca_file);
  fixed.compare("redis.tls_name", running.redis.tls_name, wanted.redis.tls_name);
  fixed.compare("redis.tls_verify", running.redis.tls_verify, wanted.redis.tls_verify);
  fixed.compare("redis.min_replicas", running.redis.min_replicas, wanted.redis.min_replicas);
  fixed.compare("http.listen", running.http.listen, wanted.http.listen);
  fixed.compare("http.idle_timeout", running.http.idle_timeout, wanted.http.idle_timeout);
  fixed.compare("engine.threads", running.engine.threads, wanted.engine.threads);
  fixed.compare("engine.lease", running.engine.lease, wanted.engine.lease);
  if (!fixed.paths.empty()) {
    throw Error{Fault::invalid, fmt::format("{}: a change needs a restart of the engine",
                                            fmt::join(fixed.paths, ", "))};
  }
}

template <class Named>
void compare_named(const std::string& prefix, const Named& running, const Named& wanted,
                   ConfigChanges& changes) {
  for (const auto& [name, settings] : wanted) {
    if (const auto found = running.find(name); found == running.end()) {
      changes.added.push_back(prefix + name);
    } else if (found->second != settings) {
      changes.changed.push_back(prefix + name);
    }
  }
  for (const auto& [name, settings] : running) {
    if (!wanted.contains(name)) {
      changes.removed.push_back(prefix + name);
    }
  }
}

}  // namespace

ConfigChanges changes_between(const Config& running, const Config& wanted) {
  refuse_restart_settings(running, wanted);
  Differences shared;
  shared.compare("redis.url", running.redis.url, wanted.redis.url);
  shared.compare("database", running.database, wanted.database);
  shared.compare("mail", running.mail, wanted.mail);
  shared.compare("http.token", running.http.token, wanted.http.token);
  shared.compare("http.tokens", running.http.tokens, wanted.http.tokens);
  shared.compare("http.origins", running.http.origins, wanted.http.origins);
  shared.compare("http.trusted_proxies", running.http.trusted_proxies, wanted.http.trusted_proxies);
  shared.compare("engine.log_level", running.engine.log_level, wanted.engine.log_level);
  shared.compare("engine.log_format", running.engine.log_format, wanted.engine.log_format);
  ConfigChanges changes{.changed = std::move(shared.paths)};
  compare_named("timers.", running.timers, wanted.timers, changes);
  compare_named("counters.", running.counters, wanted.counters, changes);
  return changes;
}

}  // namespace ticktally
