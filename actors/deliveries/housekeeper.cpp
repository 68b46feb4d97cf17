#include <algorithm>

#include "actors/actor_state.hpp"
#include "actors/deliveries/dispatcher.hpp"
#include "actors/timers/timer_upkeep.hpp"
#include "adapters/redis/deliveries/name_index.hpp"

namespace ticktally::actors {
namespace {

using namespace std::chrono_literals;

class HousekeeperState : public ActorState<Housekeeper> {
 public:
  HousekeeperState(Self& self, RuleContext& rule)
      : ActorState(self, rule.log), rule_(rule), settings_(rule.settings()) {}

  Behavior make_behavior() override {
    scope().spawn(keep_house());
    return {resume_tasks()};
  }

 private:
  async::Task<> keep_house() {
    for (bool started = false; !started;) {
      started = co_await attempt(start());
      co_await async::sleep(1s);
    }
    const bool keeps_history = settings_->history.max > 0;
    const auto shortest =
        std::min(settings_->history.keep, settings_->rule.keep_dead.value_or(Duration::max()));
    const auto idle_interval = std::clamp<Duration>(shortest / 4, 1s, 1min);
    while (keeps_history || settings_->rule.keep_dead) {
      const auto next = clock().now() + idle_interval;
      do {
        co_await async::sleep(1s);
      } while (clock().now() < next && !(keeps_history && rule_.history_grew.exchange(false)));
      co_await attempt(trim());
    }
  }

  /// Catches up with what has changed while the rule was not running here.
  async::Task<> start() {
    for (auto* queue : rule_.queues()) {
      if (queue->has_new_receiver) {
        co_await queue->deliveries.end_rest();
        queue->has_new_receiver = false;
      }
    }
    co_await unsuspend_timers(rule_);
    co_await replan_timers(rule_);
    for (int partition = 0; partition < redis::partitions; ++partition) {
      // A search for nothing indexes the batches of release 0.1.0, so that they are counted right.
      redis::NameFinder finder{
          rule_.redis, rule_.layout, partition, redis::NameFinder::Of::entries, {}};
      co_await finder.next();
      // The size of this index proves nothing once that release has dropped letters.
      redis::NameFinder letters{
          rule_.redis, rule_.layout, partition, redis::NameFinder::Of::letters, {}};
      co_await letters.complete_index();
    }
    co_await trim();
  }

  async::Task<> trim() {
    co_await rule_.history.trim(settings_->history);
    if (const auto keep = settings_->rule.keep_dead) {
      const auto now = co_await rule_.timers.now();
      const auto queues = co_await rule_.all_queues();
      std::size_t dropped = 0;
      for (auto* queue : queues) {
        const auto some = co_await queue->letters.drop_all(now - *keep);
        dropped += some.changed;
      }
      if (dropped > 0) {
        rule_.metrics.expired_letters += dropped;
        log().repeated(LogLevel::warning, "expired",
                       "dead letters dropped as older than keep_dead: " + std::to_string(dropped));
      }
    }
  }

  RuleContext& rule_;
  std::shared_ptr<const RuleSettings> settings_;
};

}  // namespace

Housekeeper spawn_housekeeper(caf::actor_system& system, RuleContext& rule) {
  return spawn<HousekeeperState>(system, "Housekeeper", rule);
}

}  // namespace ticktally::actors
