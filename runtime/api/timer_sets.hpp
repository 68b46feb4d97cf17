#pragma once

#include <map>
#include <optional>
#include <utility>

#include "actors/rule_context.hpp"
#include "core/async/batcher.hpp"
#include "core/async/semaphore.hpp"
#include "core/timers/timer_request.hpp"

namespace ticktally::api {

/// Lets concurrent requests that each set one timer share their calls to Redis. In a cluster each
/// partition has its own batches, so a master that is down holds up no other. For the tasks of one
/// scope.
class TimerSets {
 public:
  explicit TimerSets(async::Scope& scope) : scope_(scope) {}

  /// As `actors::set_timers`. The rule must last until the future is set.
  async::Future<std::optional<Time>> set(actors::RuleContext& rule, TimerRequest request);

 private:
  struct Waiting {
    actors::RuleContext* rule = nullptr;
    TimerRequest request;
    async::Promise<std::optional<Time>> due;
  };

  /// The requests of one rule and partition. With two batches under way, this thread reads the
  /// requests of one while Redis writes the other.
  struct Writer {
    explicit Writer(TimerSets& sets)
        : batcher(sets.scope_,
                  [&sets, this](auto& waiting) { return sets.start_some(waiting, room); }) {}

    async::Semaphore room{2};
    async::Batcher<Waiting> batcher;
  };

  static async::Task<> write_alone(Waiting one);
  async::Task<> start_some(std::deque<Waiting>& waiting, async::Semaphore& room);
  async::Task<> write_some(actors::RuleContext* rule, std::vector<TimerRequest> requests,
                           std::vector<async::Promise<std::optional<Time>>> promises,
                           async::Semaphore::Permit permit);
  async::Task<Time> redis_time(actors::RuleContext& rule, bool may_estimate);

  async::Scope& scope_;
  /// The last time that Redis has told, and when it was asked.
  Time told_;
  async::Instant asked_;
  /// By the rule's name and the partition.
  std::map<std::pair<std::string, int>, Writer> writers_;
};

}  // namespace ticktally::api
