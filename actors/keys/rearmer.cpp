#include "actors/actor_state.hpp"
#include "actors/timer_actors.hpp"

namespace ticktally::actors {
namespace {

class RearmerState : public ActorState<Rearmer> {
 public:
  RearmerState(Self& self, RuleContext& rule) : ActorState(self, rule.log), rule_(rule) {}

  Behavior make_behavior() override {
    return {resume_tasks(), [this](Rearm& request) { return answer(rearm(std::move(request))); }};
  }

 private:
  async::Task<Rearmed> rearm(Rearm request) {
    Rearmed rearmed;
    rearmed.written = co_await rule_.keys->restore(request.timers, request.deadline);
    co_return rearmed;
  }

  RuleContext& rule_;
};

}  // namespace

Rearmer spawn_rearmer(caf::actor_system& system, RuleContext& rule) {
  return spawn<RearmerState>(system, "Rearmer", rule);
}

}  // namespace ticktally::actors
