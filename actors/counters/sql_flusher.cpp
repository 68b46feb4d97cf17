#include <fmt/core.h>

#include <deque>

#include "actors/actor_state.hpp"
#include "actors/counters/counter_actors.hpp"
#include "actors/counters/trigger_relay.hpp"
#include "core/async/gate.hpp"
#include "core/counters/batch_parts.hpp"
#include "core/deliveries/retry.hpp"
#include "core/limits.hpp"

namespace ticktally::actors {
namespace {

constexpr RetryPolicy outage_policy{.first = Duration{50}, .max = std::chrono::seconds{2}};

struct BatchGone : Error {
  BatchGone() : Error(Fault::unavailable, "another engine has flushed the batch") {}
};

class SqlFlusherState : public ActorState<SqlFlusher> {
 public:
  SqlFlusherState(Self& self, CounterContext& counter, redis::Replicas& replicas)
      : ActorState(self, counter.log), counter_(counter), replicas_(replicas) {}

  Behavior make_behavior() override {
    scope().spawn(keep_flushing(flushing_.enter()));
    scope().spawn(keep_relaying());
    return {resume_tasks(), [this](Reconfigured) { changed_.notify(); }};
  }

 private:
  async::Task<> keep_flushing(async::Gate::Pass /*pass*/) {
    int failures = 0;
    // A stop waits for one more flush, of all that came before it.
    for (bool last = false; !last;) {
      last = stopping();
      if (const auto latest = counter_.settings(); std::exchange(settings_, latest) != latest) {
        prepared_ = false;
      }
      auto next = clock().now() + settings_->counter.flush_every;
      const bool flushed = co_await attempt(flush_and_tell(failures > 0));
      if (flushed) {
        failures = 0;
      } else {
        prepared_ = false;
        next = clock().now() + retry_delay(outage_policy, ++failures, 0);
      }
      if (!stopping() && settings_ == counter_.settings()) {
        co_await changed_.wait_until(next);
      }
    }
  }

  /// It runs beside the flushes, so that a rule which takes no firings holds back no count. Now and
  /// then it looks for what another process has fired and not relayed. What a stop leaves in the
  /// outbox is relayed by another engine, or after the next start.
  async::Task<> keep_relaying() {
    constexpr std::chrono::seconds between_looks{10};
    for (;;) {
      has_fired_ = false;
      if (!prepared_ || settings_->counter.triggers.empty()) {
        co_await fired_.wait();
        continue;
      }
      const bool relayed = co_await attempt(relay_firings(counter_));
      if (!relayed) {
        co_await async::sleep(outage_policy.max);
      } else if (!has_fired_) {
        co_await fired_.wait_for(between_looks);
      }
    }
  }

  void wake_relay() {
    has_fired_ = true;
    fired_.notify();
  }

  async::Task<> drain() override {
    changed_.notify();
    return flushing_.close();
  }

  async::Task<> flush_and_tell(bool backlog) {
    try {
      co_await flush(backlog);
      counter_.flush_error.store({});
    } catch (const BatchGone&) {
      counter_.flush_error.store({});
      throw;
    } catch (const Error& error) {
      ++counter_.metrics.flush_failures;
      counter_.flush_error.store(std::make_shared<const std::string>(error.what()));
      throw;
    }
  }

  /// After a failure, the backlog that gathered behind the sealed batch follows it at once.
  async::Task<> flush(bool backlog) {
    if (!prepared_) {
      co_await from_database(settings_->sql->database.prepare(counter_.stored_name));
      prepared_ = true;
      next_resume_ = {};
      wake_relay();
    }
    const auto began = clock().now();
    const auto on_trust = counter_.public_fields.on_trust();
    co_await flush_batch();
    if (backlog) {
      co_await flush_batch();
    }
    counter_.metrics.flushed_up_to = began;
    if (settings_->counter.is_public && counter_.public_fields.needs_letter_count()) {
      const auto letters =
          co_await from_database(settings_->sql->database.letter_totals(counter_.stored_name));
      counter_.public_fields.note_flush(on_trust, static_cast<std::size_t>(letters.count));
    }
    if (clock().now() >= next_resume_) {
      co_await resume();
    }
    if (clock().now() >= next_prune_) {
      co_await prune();
    }
  }

  /// Tries again what was put aside. If nothing is, only another engine can change that, and this
  /// one looks now and then in case the other has died.
  async::Task<> resume() {
    sql::Applied all;
    sql::Resumed resumed;
    do {
      resumed = co_await from_database(
          settings_->sql->database.resume(counter_.stored_name, resumed.next));
      add_up(all, resumed.applied);
    } while (!resumed.next.empty());
    report(all, all.counted + all.parked + all.dropped + all.waiting);
    auto& metrics = counter_.metrics;
    if (metrics.waiting_fields.exchange(all.waiting) == 0) {
      metrics.waiting_since = clock().now();
    } else if (all.waiting > 0 &&
               clock().now() - metrics.waiting_since.load() > std::chrono::minutes{1}) {
      log().recurring("some of its increments wait for rows that other transactions have locked");
    }
    next_resume_ = clock().now() + std::chrono::seconds{all.waiting > 0 ? 0 : 30};
  }

  async::Task<> prune() {
    const std::vector<std::string> any_field{""};
    const auto unflushed = co_await counter_.store.read(any_field);
    std::vector<std::string> kept;
    for (const auto& hash : unflushed.hashes) {
      kept.push_back(hash.batch);
      kept.push_back(hash.token);  // The ledger's name for a batch that a rollback brought back.
    }
    const bool more =
        co_await from_database(settings_->sql->database.prune(counter_.stored_name, kept));
    next_prune_ = clock().now() + std::chrono::minutes{more ? 0 : 10};
  }

  async::Task<> flush_batch() {
    const auto began = clock().now();
    const auto batch = co_await counter_.store.seal(counter_.shape.cut());
    if (batch) {
      co_await replicas_.await(counter_.store.key(redis::CounterKey::batch), *batch);
      auto parts = co_await read(*batch);
      co_await apply(*batch, parts);
      co_await counter_.store.drop(*batch);
      counter_.metrics.flushed_fields += batch->fields;
      counter_.metrics.flush_time.observe(clock().now() - began);
    }
  }

  async::Task<BatchParts> read(const Batch& batch) {
    BatchParts parts{batch.parts, Cut::of_token(batch.token)};
    redis::IncrementPage page;
    do {
      page = co_await counter_.store.scan_sealed(page.cursor);
      for (const auto& increment : page.increments) {
        parts.add(increment);
      }
    } while (!page.cursor.empty());
    // A hash that vanishes looks like the end of the scan.
    const auto fields = parts.drop_repeats();
    if (fields != batch.fields) {
      // So, from Redis 7.4 on, do fields with a TTL of their own. The rest is still to be counted.
      const auto left = co_await counter_.store.totals();
      const bool held = co_await counter_.store.holds(batch);
      if (!held || static_cast<std::size_t>(left.sealed) != fields) {
        throw BatchGone{};
      }
    }
    co_return parts;
  }

  async::Task<> apply(const Batch& batch, BatchParts& parts) {
    const auto at_once = static_cast<std::size_t>(settings_->sql->connections);
    // A copy of the store, since a database thread may ask after the counter has been removed.
    const auto still_sealed = [store = counter_.store, batch]() mutable {
      try {
        return async::block_on(store.holds(batch));
      } catch (const Error&) {
        return false;  // An outage of Redis, which is not to be taken for the database's.
      }
    };
    std::deque<async::Future<sql::Applied>> running;
    sql::Applied all;
    for (int index = 0; index < batch.parts || !running.empty(); running.pop_front()) {
      for (; index < batch.parts && running.size() < at_once; ++index) {
        running.push_back(settings_->sql->database.apply(
            {counter_.stored_name, batch, index, parts.take(index), still_sealed}));
      }
      const auto applied = co_await from_database(std::move(running.front()));
      if (applied.kind == sql::Applied::Kind::withdrawn) {
        throw BatchGone{};
      }
      add_up(all, applied);
      if (applied.waiting > 0 || applied.kind == sql::Applied::Kind::already_in) {
        next_resume_ = {};
      }
    }
    report(all, batch.fields);
  }

  void add_up(sql::Applied& all, const sql::Applied& some) {
    all.counted += some.counted;
    all.parked += some.parked;
    all.waiting += some.waiting;
    all.dropped += some.dropped;
    all.rolled_back |= some.rolled_back;
    counter_.metrics.dropped_fields += some.dropped;
    if (some.dropped > 0) {
      counter_.metrics.dropped_at = clock().now();
    }
    if (some.fired.firings > 0) {
      wake_relay();
    }
    if (some.fired.skipped > 0) {
      const auto skipped = counter_.metrics.skipped_firings += some.fired.skipped;
      counter_.note_finding(
          "skipped", StatusFinding::Level::attention,
          fmt::format("values that have not fired since the engine started: {}; one write fires {} "
                      "multiples of `every` at most, and none for an id of over {} bytes",
                      skipped, ColumnTriggers::most_multiples, limits::id_bytes));
    }
  }

  void report(const sql::Applied& all, std::size_t fields) {
    if (all.rolled_back && all.parked > 0) {
      log().error(
          fmt::format("Redis was rolled back, and {1} fields may repeat counted increments. They "
                      "are parked outside the totals: see `ticktally dead list {0}`",
                      counter_.name, all.parked));
    } else if (all.parked > 0) {
      log().repeated(LogLevel::warning, "parked",
                     fmt::format("parked {} of {} fields as dead letters", all.parked, fields));
    }
    if (all.dropped > 0) {
      log().repeated(LogLevel::info, "dropped",
                     fmt::format("dropped {} of {} fields that have no row", all.dropped, fields));
    }
  }

  template <class T>
  async::Task<T> from_database(async::Future<T> future) {
    try {
      auto result = co_await future;
      settings_->sql->outage.worked();
      co_return result;
    } catch (const Error& error) {
      if (error.fault() == Fault::unavailable) {
        settings_->sql->outage.failed(error.what());
      }
      throw;
    }
  }

  CounterContext& counter_;
  redis::Replicas& replicas_;
  /// Those of the flush that is under way.
  std::shared_ptr<const CounterSettings> settings_;
  async::Instant next_prune_;
  async::Instant next_resume_;
  bool prepared_ = false;
  async::Gate flushing_;
  async::Signal changed_;
  bool has_fired_ = false;
  async::Signal fired_;
};

}  // namespace

SqlFlusher spawn_sql_flusher(caf::actor_system& system, CounterContext& counter,
                             redis::Replicas& replicas) {
  return spawn<SqlFlusherState>(system, "SqlFlusher", counter, std::ref(replicas));
}

}  // namespace ticktally::actors
