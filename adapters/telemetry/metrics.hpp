#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>

namespace prometheus {
class Histogram;
}

/// What one engine has done since it started. Thread-safe.
namespace ticktally {

/// A histogram of durations, from a millisecond to a week.
class Timings {
 public:
  Timings();
  ~Timings();

  void observe(std::chrono::duration<double> time);

 private:
  friend class Exposition;
  std::unique_ptr<prometheus::Histogram> histogram_;
};

struct RuleMetrics {
  std::atomic<std::uint64_t> delivered = 0;
  std::atomic<std::uint64_t> retried = 0;
  std::atomic<std::uint64_t> dead = 0;
  std::atomic<std::uint64_t> unreachable = 0;
  /// The `lookup` found no row.
  std::atomic<std::uint64_t> skipped = 0;
  std::atomic<std::uint64_t> withdrawn = 0;
  /// Dead letters that `keep_dead` has dropped.
  std::atomic<std::uint64_t> expired_letters = 0;
  std::atomic<std::uint64_t> spilled_events = 0;
  /// Occurrences of keys that expired before their values were read.
  std::atomic<std::uint64_t> without_value = 0;
  std::atomic<std::uint64_t> evicted_keys = 0;
  Timings lateness;
};

struct CounterMetrics {
  std::atomic<std::uint64_t> steps = 0;
  std::atomic<std::uint64_t> flushed_fields = 0;
  std::atomic<std::uint64_t> dropped_fields = 0;
  /// Fields that were put aside when this engine last looked.
  std::atomic<std::uint64_t> waiting_fields = 0;
  /// Since when some have been, and when a field was last dropped.
  std::atomic<std::chrono::steady_clock::time_point> waiting_since;
  std::atomic<std::chrono::steady_clock::time_point> dropped_at;
  std::atomic<std::uint64_t> flush_failures = 0;
  std::atomic<std::uint64_t> moved_keys = 0;
  /// Rows of the outbox that this engine has relayed.
  std::atomic<std::uint64_t> firings = 0;
  std::atomic<std::uint64_t> skipped_firings = 0;
  /// Requests without the token that a limit has refused.
  std::atomic<std::uint64_t> refused_public = 0;
  Timings flush_time;
  /// When the last flush that succeeded began.
  std::atomic<std::chrono::steady_clock::time_point> flushed_up_to =
      std::chrono::steady_clock::now();
};

struct HttpMetrics {
  std::atomic<std::size_t> connections = 0;
  std::atomic<std::uint64_t> unavailable = 0;
};

}  // namespace ticktally
