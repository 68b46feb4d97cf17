#include <fmt/core.h>

#include <ticktally/caf_error.hpp>

#include "actors/actions/action_actors.hpp"
#include "core/async/signal.hpp"
#include "core/limits.hpp"
#include "core/text/nearest.hpp"

namespace ticktally::actors {
namespace {

/// Reads what `reject_event` and `try_again_in` make. Any other error is a failed attempt.
Outcome handlers_outcome(const caf::error& error) {
  const auto& context = error.context();
  if (!context.match_elements<bool, std::int64_t, std::string>()) {
    return {Outcome::Kind::failed, as_reason(from_caf_error(error).what())};
  }
  Outcome outcome{Outcome::Kind::rejected, as_reason(context.get_as<std::string>(2))};
  if (context.get_as<bool>(0)) {
    outcome.kind = Outcome::Kind::failed;
    outcome.again_in =
        std::clamp<Duration>(Duration{context.get_as<std::int64_t>(1)}, {}, limits::duration);
  }
  return outcome;
}

class ActorSender : public Sender {
 public:
  ActorSender(Dispatcher::base& self, const RuleContext& rule, Duration timeout,
              const Address<Handler>& handler)
      : self_(self), rule_(rule), timeout_(timeout), handler_(handler) {}

  async::Task<std::vector<Outcome>> send(const std::vector<Event>& events) override {
    const auto& event = events.front();
    const auto reply = std::make_shared<Reply>();
    // CAF 0.17 keeps each timeout until it is up, which at a high rate takes much memory. But only
    // a timeout makes it forget a request that is never answered.
    constexpr int most_without_timeout = 1000;
    if (++unanswered_ <= most_without_timeout) {
      request(event, caf::infinite, reply);
    } else {
      request(event, timeout_, reply);
    }
    co_await reply->came.wait_for(timeout_);
    auto outcome = reply->outcome.value_or(
        Outcome{Outcome::Kind::failed, "the handler did not answer in time"});
    // The handler may have failed only because the engine's handles had stopped.
    if (outcome.kind == Outcome::Kind::failed && !outcome.again_in && rule_.closing) {
      outcome.kind = Outcome::Kind::unreachable;
    }
    co_return std::vector(1, outcome);
  }

 private:
  struct Reply {
    std::optional<Outcome> outcome;
    async::Signal came;
  };

  template <class Timeout>
  void request(const Event& event, Timeout timeout, const std::shared_ptr<Reply>& reply) {
    const auto answered = [this, reply](Outcome outcome) {
      --unanswered_;
      reply->outcome = std::move(outcome);
      reply->came.notify();
    };
    compat::request(self_, handler_.get(), timeout, event)
        .then([answered] { answered({}); },
              [answered](caf::error& error) { answered(handlers_outcome(error)); });
  }

  Dispatcher::base& self_;
  const RuleContext& rule_;
  Duration timeout_;
  const Address<Handler>& handler_;
  int unanswered_ = 0;
};

}  // namespace

template <>
DeliveryPlan plan_for(const ActorAction& action, RuleContext& rule, const ActionServices& shared) {
  const auto found = shared.handlers.find(action.name);
  if (found == shared.handlers.end()) {
    rule.log.warning(fmt::format("its deliveries are left to an engine that has the actor \"{}\"{}",
                                 action.name, suggestion(action.name, names_in(shared.handlers))));
    return {};
  }
  const DestinationLimits limits{.concurrency = static_cast<std::size_t>(action.concurrency)};
  return {"actor", "ActorCaller", std::make_shared<Destination>(limits),
          [&rule, timeout = action.timeout, &handler = found->second](auto& self) {
            return std::make_unique<ActorSender>(self, rule, timeout, handler);
          }};
}

}  // namespace ticktally::actors
