#include "runtime/api/api_actor.hpp"

#include <stdexcept>

#include "actors/actor_state.hpp"
#include "core/async/gate.hpp"
#include "runtime/api/router.hpp"

namespace ticktally::api {
namespace {

class ApiState : public actors::ActorState<Api>, Backend {
 public:
  ApiState(Self& self, ApiContext& context)
      : ActorState(self, context.services.log), context_(context) {}

  /// After a crash, no write may be taken until the supervisor has decided to go on.
  ~ApiState() override {
    for (auto& loop : context_.loops) {
      std::ignore = loop.close();
    }
  }

  Behavior make_behavior() override {
    for (auto& loop : context_.loops) {
      loop.open([&address = context_.address](std::string reason) {
        address.tell(LoopFailed{std::move(reason)});
      });
    }
    return {[this](actors::Wake) {
              scope().run();
              outbox_.send();
            },
            [this](Serve& request) {
              if (!stopping() && context_.services.supervisor != nullptr) {
                for (auto& exchange : *request.exchanges) {
                  scope().spawn(serve(std::move(exchange), requests_.enter()));
                }
              }
            },
            [](const LoopFailed& failure) { throw std::runtime_error{failure.reason}; }};
  }

 private:
  Services& services() override { return context_.services; }
  async::Future<ConfigChanges> reload() override { return context_.reload(); }

  async::Task<> add(actors::CounterContext& counter, redis::Addition addition) override {
    actors::Add request;
    request.additions.push_back(std::move(addition));
    const auto& aggregator = counter.aggregator_for(request);
    // CAF 0.17 keeps a timeout until it is up, which adds up to much memory. A `PendingReply`
    // always answers, and Redis has a deadline of its own.
    const auto added = co_await ask<actors::Added>(aggregator, std::move(request), caf::infinite);
    if (const auto& failure = added.failures.front()) {
      throw Error{*failure};
    }
  }

  async::Task<> serve(http::Exchange exchange, async::Gate::Pass /*pass*/) {
    const auto response = co_await route(*this, exchange.request);
    outbox_.add(exchange, response);
  }

  async::Task<> drain() override {
    std::vector<async::Future<async::Done>> closing;
    for (auto& loop : context_.loops) {
      closing.push_back(loop.close());
    }
    co_await requests_.close();
    for (const auto& closed : closing) {
      co_await closed;
    }
  }

  ApiContext& context_;
  http::Outbox outbox_;
  async::Gate requests_;
};

}  // namespace

Api spawn_api(caf::actor_system& system, ApiContext& context) {
  return actors::spawn<ApiState>(system, "Api", context);
}

void register_messages() {
  TICKTALLY_REGISTER_MESSAGES(ticktally_api);
}

}  // namespace ticktally::api
