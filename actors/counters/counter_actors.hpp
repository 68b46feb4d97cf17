#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include <ticktally/config.hpp>

#include "actors/address.hpp"
#include "actors/protocols.hpp"
#include "actors/rule_context.hpp"
#include "adapters/redis/counters/count_keys.hpp"
#include "adapters/redis/counters/counter_store.hpp"
#include "adapters/redis/counters/member_store.hpp"
#include "adapters/redis/counters/replicas.hpp"
#include "adapters/sql/database.hpp"
#include "adapters/sql/lookups.hpp"
#include "adapters/sql/pinger.hpp"
#include "adapters/telemetry/metrics.hpp"
#include "adapters/telemetry/outage.hpp"
#include "config/stored_name.hpp"
#include "core/counters/counter_shape.hpp"
#include "core/counters/public_bounds.hpp"

namespace ticktally::actors {

/// What the SqlFlushers and CountReaders of all counters share.
struct DatabaseContext {
  DatabaseContext(const Config& config, const Log& log)
      : connections(config.database.connections),
        database(config),
        lookups(config.database),
        pinger(config.database.url),
        outage(log, "the database") {}

  const int connections;
  sql::Database database;
  sql::Lookups lookups;
  /// For the Monitor.
  sql::Pinger pinger;
  Outage outage;
};

/// The settings of a counter that a reload replaces while the counter's actors go on.
struct CounterSettings {
  Counter counter;
  std::shared_ptr<DatabaseContext> sql;
  /// Those that its triggers name.
  std::vector<std::shared_ptr<RuleContext>> rules;

  bool operator==(const CounterSettings&) const = default;
};

/// What the actors of one counter share. It lasts for as long as the counter keeps its name, its
/// stored name, its `hash` and its shape. Thread-safe.
struct CounterContext {
  CounterContext(const std::string& counter_name, const CounterSettings& first,
                 RuleServices& services, std::size_t shards)
      : name(counter_name),
        stored_name(stored_name_of(name, first.counter)),
        shape(first.counter),
        log(services.log.with("counter", name)),
        layout(redis::counter_keys(services.name_space, stored_name, first.counter.hash)),
        store(services.redis, layout),
        members(services.redis, layout),
        keys(services.redis, services.name_space, layout, shape),
        aggregators(shards),
        incidents_(services.incidents),
        settings_(std::make_shared<const CounterSettings>(first)) {}

  /// Logs the text, and shows it in the status for ten minutes or until `clear_finding`.
  void note_finding(const std::string& kind, StatusFinding::Level level, const std::string& text) {
    log.repeated(LogLevel::warning, kind, text);
    incidents_.note(kind, {level, "counter " + name, text}, std::chrono::minutes{10});
  }
  void clear_finding(const std::string& kind) { incidents_.clear(kind, "counter " + name); }

  void configure(CounterSettings changed) {
    settings_ = std::make_shared<const CounterSettings>(std::move(changed));
    flusher.tell(Reconfigured{});
  }
  [[nodiscard]] std::shared_ptr<const CounterSettings> settings() const { return settings_.load(); }

  /// Asks the CountReader.
  async::Future<std::vector<FieldCount>> read(std::vector<std::string> fields) const {
    Read request{std::move(fields)};
    auto counts = request.counts.future();
    reader.tell(std::move(request));
    return counts;
  }

  /// Additions commute, so any aggregator will do. They take turns with large requests. Small ones
  /// go to the one whose turn was last, since together they make fewer writes.
  const Address<LikeAggregator>& aggregator_for(const Add& request) {
    constexpr std::size_t large = 128;
    std::size_t steps = 0;
    for (const auto& addition : request.additions) {
      steps += addition.steps.size();
    }
    return aggregators[(steps < large ? turn.load() : ++turn) % aggregators.size()];
  }

  const std::string name;
  const std::string stored_name;
  const CounterShape shape;
  const Log log;
  CounterMetrics metrics;
  const std::vector<std::string> layout;
  redis::CounterStore store;
  redis::MemberStore members;
  redis::CountKeys keys;
  ClientRates client_rates;
  PublicFields public_fields;
  /// A reload that removes the counter closes it, and then waits until no write is under way. So
  /// every step that was acknowledged is in the last flush.
  std::atomic<bool> closed = false;
  std::atomic<int> writes = 0;
  /// No other context of this process has it.
  const std::uint64_t number = ++made;
  std::vector<Address<LikeAggregator>> aggregators;
  std::atomic<std::size_t> turn = 0;
  Address<CountReader> reader;
  Address<SqlFlusher> flusher;
  Address<KeyMover> mover;
  /// Why this engine's last flush failed; null if it did not.
  std::atomic<std::shared_ptr<const std::string>> flush_error;

 private:
  static inline std::atomic<std::uint64_t> made = 0;

  Incidents& incidents_;
  std::atomic<std::shared_ptr<const CounterSettings>> settings_;
};

/// Counts a write to a counter as under way, also if its task is cancelled. Each write needs one.
class CounterWrite {
 public:
  static constexpr auto refusal = "a reload is replacing the counter";

  explicit CounterWrite(CounterContext& counter) : counter_(counter) { ++counter_.writes; }
  CounterWrite(const CounterWrite&) = delete;
  CounterWrite& operator=(const CounterWrite&) = delete;
  ~CounterWrite() { --counter_.writes; }

  /// If so, the write must not be sent: it could arrive after the counter's last flush.
  [[nodiscard]] bool is_refused() const { return counter_.closed; }

 private:
  CounterContext& counter_;
};

LikeAggregator spawn_like_aggregator(caf::actor_system& system, CounterContext& counter);
CountReader spawn_count_reader(caf::actor_system& system, CounterContext& counter);
KeyMover spawn_key_mover(caf::actor_system& system, CounterContext& counter);
SqlFlusher spawn_sql_flusher(caf::actor_system& system, CounterContext& counter,
                             redis::Replicas& replicas);

}  // namespace ticktally::actors
