#include <numeric>

#include "actors/actor_state.hpp"
#include "actors/timer_actors.hpp"

namespace ticktally::actors {
namespace {

std::vector<int> all_partitions() {
  std::vector<int> partitions(redis::partitions);
  std::iota(partitions.begin(), partitions.end(), 0);
  return partitions;
}

class SweeperState : public ActorState<Sweeper> {
 public:
  SweeperState(Self& self, RuleContext& rule) : ActorState(self, rule.log), rule_(rule) {}

  Behavior make_behavior() override {
    scope().spawn(keep_sweeping());
    return {resume_tasks(), [this](Look) {
              hinted_ = true;
              changed_.notify();
            }};
  }

 private:
  async::Task<> keep_sweeping() {
    while (!stopping()) {
      hinted_ = false;
      complete_ = false;
      co_await attempt(sweep());
      if (!hinted_) {
        co_await changed_.wait_for(complete_ ? rule_.shared.sweep_every.load()
                                             : std::chrono::seconds{1});
      }
    }
  }

  async::Task<> sweep() {
    const auto partitions = all_partitions();
    const auto timers = co_await redis::earliest_scores(rule_.redis, rule_.layout,
                                                        redis::PartitionKey::due, partitions);
    for (const auto& router : rule_.routers) {
      router.tell(Swept{timers.now, timers.earliest});
    }
    bool complete = timers.complete;
    for (const auto* queue : rule_.queues()) {
      const auto ready = co_await redis::earliest_scores(rule_.redis, queue->layout,
                                                         redis::PartitionKey::queue, partitions);
      for (const auto& dispatcher : queue->dispatchers) {
        dispatcher.tell(Swept{ready.now, ready.earliest});
      }
      complete &= ready.complete;
    }
    complete_ = complete;
  }

  RuleContext& rule_;
  bool hinted_ = false;
  bool complete_ = false;
  async::Signal changed_;
};

}  // namespace

Sweeper spawn_sweeper(caf::actor_system& system, RuleContext& rule) {
  return spawn<SweeperState>(system, "Sweeper", rule);
}

}  // namespace ticktally::actors
