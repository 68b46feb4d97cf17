#include "actors/actor_state.hpp"
#include "actors/counters/addition_queue.hpp"
#include "actors/counters/counter_actors.hpp"
#include "core/async/gate.hpp"

namespace ticktally::actors {
namespace {

/// An `AdditionQueue` for other actors. Each HTTP thread has a queue of its own.
class LikeAggregatorState : public ActorState<LikeAggregator> {
 public:
  LikeAggregatorState(Self& self, CounterContext& counter)
      : ActorState(self, counter.log), queue_(scope(), counter) {}

  Behavior make_behavior() override {
    return {resume_tasks(), [this](Add& request) { return add(std::move(request.additions)); }};
  }

 private:
  caf::result<Added> add(std::vector<redis::Addition> additions) {
    if (stopping()) {
      return to_caf_error(Error{Fault::unavailable, "the counter is stopping"});
    }
    auto reply = defer_reply<Added>();
    auto later = reply.later();
    scope().spawn(pass_on(queue_.add(std::move(additions)), std::move(reply), requests_.enter()));
    return later;
  }

  static async::Task<> pass_on(async::Future<Added> added, PendingReply<Added> reply,
                               async::Gate::Pass /*pass*/) {
    reply.send(co_await added);
  }

  async::Task<> drain() override { return requests_.close(); }

  AdditionQueue queue_;
  async::Gate requests_;
};

}  // namespace

LikeAggregator spawn_like_aggregator(caf::actor_system& system, CounterContext& counter) {
  return spawn<LikeAggregatorState>(system, "LikeAggregator", counter);
}

}  // namespace ticktally::actors
