#pragma once

#include <ticktally/handles.hpp>

#include "actors/actor_state.hpp"
#include "core/async/gate.hpp"
#include "runtime/services.hpp"

/// The actors behind `Engine::timers`, `Engine::counters` and `Engine::handle`.
namespace ticktally::handles {

TimersHandle spawn_timers(caf::actor_system& system, Services& services);
CountersHandle spawn_counters(caf::actor_system& system, Services& services);
EngineHandle spawn_engine(caf::actor_system& system, Services& services);

/// Answers all that it has accepted before it stops.
template <class Handle>
class HandleState
    : public actors::ActorState<typename Handle::template extend<compat::Takes<actors::Wake>>> {
  using Base = actors::ActorState<typename Handle::template extend<compat::Takes<actors::Wake>>>;

 public:
  HandleState(typename Base::Self& self, Services& services)
      : Base(self, services.log), services_(services) {
    compat::on_error_message(self, [this](caf::error& error) {
      this->log().recurring(std::string{"an actor did not take its answer: "} +
                            from_caf_error(error).what());
    });
  }

 protected:
  Services& services() { return services_; }

  /// Answers with the result of the task that `begin(jobs)` returns, or with what either throws.
  template <class Answer, class Begin>
  caf::result<Answer> accept(Begin begin) {
    constexpr std::size_t most_open = 100'000;
    try {
      if (this->stopping()) {
        throw Error{Fault::unavailable, "the engine is stopping"};
      }
      if (requests_.inside() == most_open) {
        throw Error{Fault::unavailable, "too many requests are waiting"};
      }
      const auto jobs = services_.jobs();
      return this->answer(holding(requests_.enter(), jobs, begin(*jobs)));
    } catch (const Error& error) {
      return to_caf_error(error);
    }
  }

 private:
  template <class Answer>
  static async::Task<Answer> holding(async::Gate::Pass /*pass*/,
                                     std::shared_ptr<const Jobs> /*jobs*/,
                                     async::Task<Answer> task) {
    co_return co_await std::move(task);
  }

  async::Task<> drain() override { return requests_.close(); }

  Services& services_;
  async::Gate requests_;
};

}  // namespace ticktally::handles
