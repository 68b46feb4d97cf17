#include <map>

#include "actors/actor_state.hpp"
#include "actors/keys/firing_worker.hpp"
#include "actors/keys/key_worker.hpp"
#include "actors/keys/rule_io.hpp"
#include "actors/timer_actors.hpp"

namespace ticktally::actors {
namespace {

/// For the events of one partition.
constexpr std::size_t pending_bytes = std::size_t{16} * 1024 * 1024 / redis::partitions;

/// Hosts the workers of one shard's partitions.
class KeyRouterState : public ActorState<KeyRouter> {
 public:
  KeyRouterState(Self& self, RuleContext& rule, std::size_t shard)
      : ActorState(self, rule.log), rule_(rule), shard_(shard), calls_(rule, [this](Rearm request) {
          return ask<Rearmed>(rule_.rearmers[shard_], std::move(request));
        }) {}

  Behavior make_behavior() override {
    for (const int partition : rule_.partitions_of(shard_)) {
      auto& [io, worker] = partitions_[partition];
      io = std::make_unique<RuleIo>(rule_, partition, calls_, clock());
      if (rule_.inbox) {
        worker = std::make_unique<KeyWorker>(scope(), *io, partition, *rule_.inbox,
                                             rule_.ownership.holder, pending_bytes);
      } else {
        worker = std::make_unique<FiringWorker>(scope(), *io, partition);
      }
    }
    rule_.sweeper.tell(Look{});
    return {
        resume_tasks(),
        [this](const Expect& expect) {
          partitions_.at(expect.partition).worker->expect(expect.time);
        },
        [this](const Swept& swept) {
          for (auto& [index, partition] : partitions_) {
            partition.worker->swept(swept.now, swept.earliest.at(static_cast<std::size_t>(index)));
          }
        },
        [this](QueueHasRoom) {
          for (auto& [index, partition] : partitions_) {
            partition.worker->resume();
          }
        },
    };
  }

 private:
  struct Partition {
    std::unique_ptr<RuleIo> io;
    std::unique_ptr<PartitionWorker> worker;
  };

  async::Task<> drain() override {
    for (auto& [index, partition] : partitions_) {
      partition.worker->stop();
    }
    for (auto& [index, partition] : partitions_) {
      co_await partition.worker->drain();
    }
  }

  RuleContext& rule_;
  std::size_t shard_;
  SharedKeyCalls calls_;
  std::map<int, Partition> partitions_;
};

}  // namespace

KeyRouter spawn_key_router(caf::actor_system& system, RuleContext& rule, std::size_t shard) {
  return spawn<KeyRouterState>(system, "KeyRouter", rule, shard);
}

}  // namespace ticktally::actors
