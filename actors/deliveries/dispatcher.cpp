// The pipeline of a delivery: take room at the destination, lease, look up, wait for a free slot,
// send, settle. `Destination` holds the limits, `Attempt` decides the fates, `LeaseKeeper` stores
// them.

#include "actors/deliveries/dispatcher.hpp"

#include <algorithm>
#include <iterator>
#include <span>
#include <utility>

#include "actors/actor_state.hpp"
#include "actors/deliveries/attempt.hpp"
#include "actors/deliveries/lease_keeper.hpp"
#include "actors/deliveries/lookup_stage.hpp"
#include "adapters/redis/deliveries/pacer.hpp"
#include "core/async/timeout.hpp"

namespace ticktally::actors {
namespace {

constexpr std::size_t occurrences_per_batched_send = 1000;
constexpr std::size_t occurrences_per_batched_lookup = 50;

/// Room for one send, and the earliest time at which `per_second` lets it start.
struct Start {
  Destination::Ticket ticket;
  async::Instant not_before;
};

/// What the sends that come from one call for leases share.
struct LeaseCall {
  std::shared_ptr<async::Gate::Pass> pass;
  bool newest_first = false;
  async::Instant answered;
  /// A send that has not started by then goes back unsent.
  async::Instant start_by;
  redis::DailyCharge charge;
};

class DispatcherState : public ActorState<Dispatcher> {
 public:
  DispatcherState(Self& self, RuleContext& rule, std::size_t shard, const DeliveryPlan& plan)
      : ActorState(self, rule.log),
        rule_(rule),
        shard_(shard),
        plan_(plan),
        destination_(*plan.destination),
        limits_(destination_.limits),
        sender_(plan.make_sender(self)),
        poller_(clock(), rule.redis, plan.queue->layout, rule.partitions_of(shard)),
        lookup_(scope(), rule, plan),
        keeper_(scope(), rule, *plan.queue, poller_) {}

  Behavior make_behavior() override {
    scope().spawn(keep_leasing());
    return {resume_tasks(),
            [this](const Expect& expect) {
              poller_.expect(expect.partition, expect.time);
              fresh_ = expect.partition;
            },
            [this](const Swept& swept) { poller_.swept(swept.now, swept.earliest); }};
  }

 private:
  [[nodiscard]] bool ending() const { return stopping() || rule_.closing; }

  async::Task<> drain() override {
    co_await leases_.close();
    co_await rule_.shared.hints.publish();
  }

  async::Task<> keep_leasing() {
    constexpr Duration recheck{50};
    while (!ending()) {
      co_await poller_.wait();
      if (const auto blocked = destination_.blocked_for(fresh_.has_value());
          blocked > Duration::zero()) {
        co_await async::sleep(std::min(blocked, recheck));
        continue;
      }
      if (lookup_.blocks_leasing()) {
        co_await async::sleep(recheck);
        continue;
      }
      auto tickets = co_await destination_.reserve();
      tickets.resize(std::min(tickets.size(), lookup_.is_failing() ? 1 : tickets.size()));
      const bool worked = co_await attempt(lease_for(std::move(tickets)));
      if (!worked) {
        co_await async::sleep(retry_pause);
      }
    }
  }

  /// Shares the tickets out among the partitions that have entries ready.
  async::Task<> lease_for(std::vector<Destination::Ticket> tickets) {
    if (tickets.empty()) {
      co_return;
    }
    // While Redis refuses leases, it only asks whether that is still so, and leaves the rate to
    // others.
    const bool only_asks = refused_ && limits_.per_second > 0;
    std::vector<Start> starts;
    if (!only_asks) {
      starts = co_await pace(std::move(tickets));
    }
    // In a backlog, one large lease costs Redis less than many small ones.
    const auto fresh = std::exchange(fresh_, {});
    const bool newest = destination_.probes_with_newest(fresh.has_value());
    const bool one = only_asks || (backlog_ && !limits_.batched);
    const auto partitions = newest && fresh && !starts.empty()
                                ? std::vector{*fresh}
                                : poller_.take(one ? 1 : starts.size());
    auto next = starts.begin();
    for (std::size_t i = 0; i < partitions.size() && !ending(); ++i) {
      const auto count = limits_.batched
                             ? 1
                             : (starts.end() - next) / std::ssize(std::span{partitions}.subspan(i));
      std::vector<Start> share{std::make_move_iterator(next),
                               std::make_move_iterator(next + count)};
      next += count;
      const auto pass = std::make_shared<async::Gate::Pass>(leases_.enter());
      scope().spawn(lease(partitions[i], std::move(share), {pass, newest}));
    }
  }

  /// Waits until `per_second` allows a start, and gives as many as it allows.
  async::Task<std::vector<Start>> pace(std::vector<Destination::Ticket> tickets) {
    redis::RateGrant grant{tickets.size()};
    while (limits_.per_second > 0 && !ending()) {
      const auto ahead = destination_.window().lead();
      grant = co_await redis::take_starts(rule_.redis, limits_.pace_key, limits_.per_second,
                                          tickets.size(), ahead);
      if (grant.starts > 0) {
        break;
      }
      co_await async::sleep(std::chrono::ceil<Duration>(grant.first) - ahead / 2);
    }
    std::vector<Start> starts;
    for (auto time = clock().now() + grant.first; starts.size() < grant.starts;
         time += grant.interval) {
      starts.push_back({std::move(tickets[starts.size()]), time});
    }
    co_return starts;
  }

  async::Task<> lease(int partition, std::vector<Start> starts, LeaseCall call) {
    const auto asked = clock().now();
    const auto batch =
        plan_.lookups ? occurrences_per_batched_lookup : occurrences_per_batched_send;
    const redis::LeaseRequest request{partition, limits_.batched ? batch : starts.size(),
                                      destination_.window().start_limit(), limits_.batched,
                                      call.newest_first};
    redis::Leased leased;
    try {
      leased = co_await plan_.queue->deliveries.lease(request);
      call.answered = clock().now();
      co_await charge(leased.entries.size(), call);
    } catch (const Error&) {
      // The client has logged it. What was leased has no charge, and so goes back.
    }
    call.start_by = asked + request.start_limit;
    refused_ = leased.refused;
    backlog_ = !starts.empty() && leased.entries.size() == starts.size();
    poller_.expect(partition, leased.earliest);
    if (leased.entries.empty()) {
      co_return;
    }
    destination_.leasing_took(std::chrono::ceil<Duration>(clock().now() - asked));
    if (limits_.batched) {
      scope().spawn(deliver(std::move(leased.entries), std::move(starts.front()), call, true));
      co_return;
    }
    for (std::size_t i = 0; i < leased.entries.size(); ++i) {
      std::vector<redis::LeasedEntry> one;
      one.push_back(std::move(leased.entries[i]));
      const bool allowed = limits_.per_day == 0 || std::cmp_less(i, call.charge.taken);
      scope().spawn(deliver(std::move(one), std::move(starts[i]), call, allowed));
    }
  }

  async::Task<> charge(std::size_t mails, LeaseCall& call) {
    if (limits_.per_day > 0 && mails > 0) {
      const auto wanted = static_cast<std::int64_t>(mails);
      call.charge =
          co_await redis::charge_daily(rule_.redis, limits_.day_key, limits_.per_day, wanted);
      if (call.charge.taken == 0) {
        destination_.rest_for(std::chrono::seconds{2});
      }
    }
  }

  async::Task<> refund(LeaseCall call) {
    co_await redis::charge_daily(rule_.redis, limits_.day_key, limits_.per_day, -1,
                                 call.charge.minute);
  }

  async::Task<> deliver(std::vector<redis::LeasedEntry> entries, Start start, LeaseCall call,
                        bool allowed) {
    const auto held = keeper_.hold(entries, call.pass);
    Attempt sending{rule_, plan_, std::move(entries), call.answered};
    Outcome outcome{Outcome::Kind::unreachable};
    if (allowed && sending.has_events() && plan_.lookups) {
      co_await lookup_.run(sending, start.ticket, call.start_by);
    }
    if (allowed && sending.has_events()) {
      const auto slot = co_await slot_for(start.not_before, call.start_by);
      sending.check_window(clock().now());
      if (slot.held && sending.has_events()) {
        outcome = co_await sending.send(*sender_, clock());
        destination_.ended(slot, outcome, sending.first_id());
        // Redis takes over from here, for all engines.
        destination_.rest_for(std::min<Duration>(outcome.retry_after, std::chrono::seconds{2}));
      }
    }
    start.ticket.reset();
    keeper_.settle(held, sending.finish(), outcome.retry_after);
    if (allowed && limits_.per_day > 0 && outcome.kind != Outcome::Kind::delivered) {
      co_await attempt(refund(call));
    }
  }

  /// Holds nothing if the send cannot start in time. After that a cancel may have been answered.
  async::Task<Destination::Slot> slot_for(async::Instant not_before, async::Instant start_by) {
    const auto left_until = [this](async::Instant time) {
      return std::chrono::ceil<Duration>(time - clock().now());
    };
    if (not_before > clock().now()) {
      co_await async::sleep(left_until(not_before));
    }
    std::optional<Destination::Slot> slot;
    if (clock().now() < start_by && !ending()) {
      slot =
          co_await async::timeout(async::awaited(destination_.start(shard_)), left_until(start_by));
    }
    co_return slot&& clock().now() < start_by && !ending() ? std::move(*slot) : Destination::Slot{};
  }

  RuleContext& rule_;
  std::size_t shard_;
  const DeliveryPlan& plan_;
  Destination& destination_;
  const DestinationLimits& limits_;
  std::unique_ptr<Sender> sender_;
  DuePoller poller_;
  LookupStage lookup_;
  /// Each call for leases holds a pass until all that it has leased is settled.
  async::Gate leases_;
  LeaseKeeper keeper_;
  /// Of the latest call for leases: the rule was paused or resting; it got all that it asked for.
  bool refused_ = false;
  bool backlog_ = false;
  /// The partition to which this engine has last added a delivery, since the latest lease.
  std::optional<int> fresh_;
};

}  // namespace

Dispatcher spawn_dispatcher(caf::actor_system& system, RuleContext& rule, std::size_t shard,
                            const DeliveryPlan& plan) {
  return spawn<DispatcherState>(system, plan.type, rule, shard, std::cref(plan));
}

}  // namespace ticktally::actors
