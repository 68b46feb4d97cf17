#pragma once

#include <atomic>
#include <deque>
#include <memory>

#include <ticktally/config.hpp>
#include <ticktally/supervisor.hpp>

#include "actors/actions/action_actors.hpp"
#include "actors/rule_services.hpp"
#include "adapters/curl/multi.hpp"
#include "adapters/redis/client/client.hpp"
#include "adapters/redis/counters/replicas.hpp"
#include "adapters/telemetry/incidents.hpp"
#include "adapters/telemetry/metrics.hpp"
#include "core/async/io_thread.hpp"
#include "core/async/thread_pool.hpp"
#include "runtime/jobs.hpp"

namespace ticktally {

/// What lasts as long as one engine, through restarts of its actors and through reloads. It
/// connects to nothing until it is used.
struct Services {
  explicit Services(Config config);

  /// Hold the result for as long as you use anything in it.
  [[nodiscard]] std::shared_ptr<const Jobs> jobs() const { return current_jobs.load(); }

  const Log log;
  HttpMetrics http_metrics;
  /// Whether `/readyz` has answered 200 before.
  std::atomic<bool> has_been_ready = false;
  std::atomic<bool> reload_refused = false;
  std::atomic<bool> evicts_our_keys = false;
  /// Null until the whole tree has started, and outside an engine.
  std::atomic<Supervisor*> supervisor = nullptr;
  Incidents incidents;
  async::IoThread io;
  /// Empty unless the engine listens. They outlast `redis`, which has connections on them.
  std::deque<async::IoThread> http_threads;
  redis::Client redis;
  actors::RuleServices for_rules;
  redis::Replicas replicas;
  curl::Multi transfers;
  actors::HandlerAddresses handlers;
  /// Destroys the thread pools that a reload has replaced, for which no actor may wait.
  async::BackgroundThread disposal;
  std::atomic<std::shared_ptr<const Jobs>> current_jobs;
};

/// `engine.threads`, with its default worked out.
int thread_count(const EngineConfig& engine);
int http_thread_count(const EngineConfig& engine);

}  // namespace ticktally
