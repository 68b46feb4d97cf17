#pragma once

#include <exception>
#include <functional>
#include <string>
#include <vector>

#include <ticktally/error.hpp>

#include "adapters/redis/timers/event_store.hpp"
#include "adapters/redis/timers/timer_store.hpp"
#include "adapters/redis/timers/watched_keys.hpp"
#include "core/async/clock.hpp"
#include "core/keys/reconcile.hpp"

namespace ticktally::actors {

/// All that a partition's worker asks of the world, so that a test can stand in for Redis. The
/// stores in adapters/redis/timers describe the calls that have the same names there.
class TimerIo {
 public:
  virtual ~TimerIo() = default;

  [[nodiscard]] virtual Schedule schedule() const = 0;

  /// As `Pace::start_of`.
  virtual async::Instant start_of(async::Instant now) = 0;

  /// Reads as many timers as the rule's queue has room for; none if it is full.
  virtual async::Task<std::optional<redis::Snapshot>> read_due(Duration ahead,
                                                               std::size_t skip) = 0;

  /// Takes room in the queue for the occurrences of this many timers, and returns how many fit.
  virtual std::size_t reserve_room(std::size_t timers) = 0;
  virtual void release_room(std::size_t room) = 0;

  virtual async::Task<redis::Committed> commit(redis::Commit& commit) = 0;

  /// The update for a timer on which the rule's logic has thrown: a dead letter.
  virtual TimerUpdate give_up_on(const StoredTimer& stored, const std::exception& error,
                                 Time now) = 0;

  /// Some work has failed, and will be tried again.
  virtual void failed(const Error& error) = 0;
};

/// What a partition of a watched rule asks for besides.
class KeyIo : public TimerIo {
 public:
  using Ids = std::vector<std::string>;

  /// What the worker counts.
  enum class Tally { spilled, without_value, evicted };

  [[nodiscard]] virtual KeyPolicy policy() const = 0;

  /// Whether the index may lag behind a TTL that is extended. It may not if an eviction could then
  /// make the timer fire early.
  [[nodiscard]] virtual bool may_lag() const = 0;

  /// See `KeyLife::may_be_deletion`.
  [[nodiscard]] virtual bool expiry_may_be_deletion() const = 0;

  /// Tells, as of now, whether the events of an id's key arrive.
  [[nodiscard]] virtual std::function<bool(const std::string&)> hearing() const = 0;

  [[nodiscard]] virtual bool is_in(const Slots& slots, const std::string& id) const = 0;

  virtual void count(Tally tally, std::size_t count) = 0;

  /// Whether the log takes a line for each key that a round judges, and that line.
  [[nodiscard]] virtual bool wants_verdicts() const { return false; }
  virtual void log_verdict(const std::string& /*id*/, const std::string& /*text*/) {}

  /// Ends once each event so far, of the masters that are heard, is in the inbox.
  /// @throws Error if none is heard.
  virtual async::Task<> barrier() = 0;

  /// Reads keys, and then passes a barrier. A key whose master is not heard has no reading.
  virtual async::Task<redis::KeyReadings> read_keys(Ids ids) = 0;

  virtual async::Task<redis::Snapshot> read(const Ids& ids, bool with_spill) = 0;
  virtual async::Task<std::vector<redis::ListPosition>> list(redis::ListPosition after) = 0;
  virtual async::Task<std::vector<std::optional<Time>>> due_times(const Ids& ids) = 0;
  virtual async::Task<std::vector<std::optional<Time>>> expiries(const Ids& ids) = 0;
  virtual async::Task<std::vector<bool>> restore(std::vector<StoredTimer> timers,
                                                 Time deadline) = 0;

  /// Deletes the restored keys of those of these timers that have been cancelled meanwhile.
  virtual async::Task<> withdraw_orphans(std::vector<StoredTimer> timers) = 0;

  virtual async::Task<redis::Inheritance> fence(std::int64_t epoch) = 0;
  virtual async::Task<bool> spill(const redis::Spill& spill) = 0;
  virtual async::Task<redis::IdPage> spilled_ids(std::string cursor) = 0;
  virtual async::Task<bool> trim_journal(std::int64_t epoch, EventPosition kept_from) = 0;
};

}  // namespace ticktally::actors
