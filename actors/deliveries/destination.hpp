#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/async/future.hpp"
#include "core/deliveries/circuit_breaker.hpp"
#include "core/deliveries/lease_window.hpp"

namespace ticktally::actors {

struct DestinationLimits {
  /// How many sends may be under way at once on this engine.
  std::size_t concurrency = 1;
  /// One send takes many occurrences, so nothing is leased ahead.
  bool batched = false;
  /// 0 is no limit. The keys are where all engines count.
  double per_second = 0;
  std::string pace_key;
  std::int64_t per_day = 0;
  std::string day_key;
  /// For the `CircuitBreaker`.
  Duration longest_backoff = std::chrono::seconds{10};
  bool probe_first = false;
};

/// One receiver of deliveries, as all of an engine's shards share it: the mail server, or one
/// rule's webhook, stream or handler. It bounds what the shards lease and send.
/// Thread-safe.
class Destination : public std::enable_shared_from_this<Destination> {
  struct GiveBack {
    void operator()(std::size_t* count) const;
    std::shared_ptr<Destination> destination;
  };

 public:
  /// Room for one lease, held from before the lease is taken until its send has ended.
  using Ticket = std::unique_ptr<std::size_t, GiveBack>;
  /// The right to have one send under way. `held` is null if the destination is blocked.
  struct Slot {
    Ticket held;
    bool probe = false;
  };

  explicit Destination(DestinationLimits given, const async::Clock& clock = async::real_clock())
      : limits(std::move(given)),
        clock_(clock),
        breaker_(limits.longest_backoff, limits.probe_first) {}

  /// How long no send may start. A caller asks because it has deliveries that wait. One that has a
  /// `fresh` delivery gets the next probe: the old ones may be the only ones that fail.
  Duration blocked_for(bool fresh);
  /// Whether a probe is next, and should be the newest delivery instead of the oldest. Without a
  /// `fresh` one, that is every other probe.
  bool probes_with_newest(bool fresh);
  /// Whether deliveries have lately waited for the destination to work again.
  [[nodiscard]] bool holds_back() const;

  /// Waits for room, and gives this caller's share of it. Gives none if the destination is blocked.
  async::Future<std::vector<Ticket>> reserve();
  /// The shards take turns, which spreads the rendering over the cores.
  async::Future<Slot> start(std::size_t shard);
  /// Call it before the slot is given up. `id` is the timer's.
  void ended(const Slot& slot, const Outcome& outcome, const std::string& id);

  void rest_for(Duration time);
  void leasing_took(Duration time);
  [[nodiscard]] LeaseWindow window() const;

  const DestinationLimits limits;

 private:
  /// Serves those who wait, as far as there is room. It unlocks, to hand over.
  void serve(std::unique_lock<std::mutex>& lock);
  [[nodiscard]] std::size_t share_of_room(async::Instant now) const;
  Ticket take(std::size_t& count);

  const async::Clock& clock_;
  mutable std::mutex mutex_;
  LeaseWindow window_;
  CircuitBreaker breaker_;
  std::size_t tickets_ = 0;
  std::size_t sending_ = 0;
  std::deque<async::Promise<std::vector<Ticket>>> wanting_tickets_;
  /// By shard; none is empty.
  std::map<std::size_t, std::deque<async::Promise<Slot>>> wanting_slots_;
  std::size_t last_shard_ = 0;
  async::Instant last_held_back_;
  bool probed_with_newest_ = false;
};

}  // namespace ticktally::actors
