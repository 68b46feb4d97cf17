#include <fmt/core.h>

#include "actors/actor_state.hpp"
#include "actors/keys/key_findings.hpp"
#include "actors/timer_actors.hpp"
#include "core/async/gate.hpp"
#include "core/async/timeout.hpp"
#include "core/keys/candidacy.hpp"

namespace ticktally::actors {
namespace {

/// Subscribes one rule's routers to its key events, for as long as this engine can own the rule.
class SubscriberState : public ActorState<RedisSubscriber> {
 public:
  SubscriberState(Self& self, RuleContext& rule)
      : ActorState(self, rule.log),
        rule_(rule),
        candidacy_(*rule.inbox, rule.ownership.holder),
        findings_(rule) {}

  // After a crash the routers would go on for an owner that no longer renews.
  ~SubscriberState() override { rule_.inbox->disown(rule_.ownership.holder); }

  Behavior make_behavior() override {
    scope().spawn(keep_claiming());
    return {resume_tasks(), [this](Look) {
              candidacy_.hurry();
              changed_.notify();
            }};
  }

 private:
  async::Task<> keep_claiming() {
    while (const auto pass = claiming_.enter()) {
      if (candidacy_.is_due(clock().now())) {
        const bool answered = co_await attempt(claim());
        if (!answered) {
          candidacy_.failed(clock().now());
        }
      }
      findings_.update();
      if (!resigning_) {
        co_await changed_.wait_until(candidacy_.next_look(clock().now()));
      }
    }
  }

  async::Task<> claim() {
    const auto answer = co_await rule_.ownership.claim(candidacy_.claim());
    const auto change = candidacy_.answered(answer, clock().now());
    if (change != Candidacy::Change::none) {
      log().info(fmt::format("{} engine watches its keys", candidacy_.owns() ? "this" : "another"));
    }
    // The owner may keep no checkpoint, as one of release 0.1.0 does.
    constexpr int most_claims = 3;
    claims_ = std::min(claims_ + 1, most_claims + 1);
    if (candidacy_.owns() || rule_.inbox->could_replay() || claims_ > most_claims) {
      rule_.can_take_over = true;
    }
    if (change == Candidacy::Change::took_over_after_gap) {
      findings_.took_over_after_gap();
    }
  }

  /// Lets the routers deal with every event so far, then leaves the rule to the next engine.
  async::Task<> drain() override {
    if (candidacy_.owns()) {
      co_await async::timeout(finish_events(), std::chrono::seconds{5});
    }
    resigning_ = true;
    changed_.notify();
    co_await claiming_.close();
    if (candidacy_.owns()) {
      co_await rule_.ownership.claim(candidacy_.resign());
      rule_.shared.hints.add(rule_.stored_name);
      co_await rule_.shared.hints.publish();
    }
  }

  async::Task<async::Done> finish_events() {
    co_await rule_.shared.feed.barrier();
    rule_.inbox->close(rule_.ownership.holder);
    while (!rule_.inbox->is_finished()) {
      co_await async::sleep(Duration{5});
    }
    co_return async::Done{};
  }

  RuleContext& rule_;
  Candidacy candidacy_;
  KeyFindings findings_;
  int claims_ = 0;
  bool resigning_ = false;
  async::Gate claiming_;
  async::Signal changed_;
};

}  // namespace

RedisSubscriber spawn_redis_subscriber(caf::actor_system& system, RuleContext& rule) {
  return spawn<SubscriberState>(system, "RedisSubscriber", rule);
}

}  // namespace ticktally::actors
