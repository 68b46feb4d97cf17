#include "runtime/monitor.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <iterator>
#include <memory>

#include "actors/actor_state.hpp"
#include "adapters/redis/doubts.hpp"
#include "config/doubts.hpp"
#include "config/rule_actions.hpp"
#include "core/async/timeout.hpp"
#include "runtime/redis_watch.hpp"

namespace ticktally {
namespace {

using namespace std::chrono_literals;

bool sends_mail(const Config& config) {
  return std::any_of(config.timers.begin(), config.timers.end(), [](const auto& named) {
    return !actions_of_kind<MailAction>(named.second).empty();
  });
}

bool uses_database(const Config& config) {
  return !config.counters.empty() || std::ranges::any_of(config.timers, [](const auto& named) {
    return named.second.source || !named.second.lookup.empty();
  });
}

/// For each server, the pause and the longest wait for an answer add up to less than 15 s.
class MonitorState : public actors::ActorState<Monitor> {
 public:
  MonitorState(Self& self, Services& services)
      : ActorState(self, services.log), services_(services), redis_watch_(services) {}

  Behavior make_behavior() override {
    scope().spawn(repeat(200ms, &MonitorState::follow_hints));
    scope().spawn(repeat(5s, &MonitorState::ask_redis, 500ms));
    scope().spawn(repeat(5s, &MonitorState::ask_database));
    scope().spawn(repeat(6s, &MonitorState::ask_mail_server));
    scope().spawn(repeat(1s, &MonitorState::log_doubts, 0s));
    return {resume_tasks()};
  }

 private:
  async::Task<> repeat(Duration pause, async::Task<> (MonitorState::*ask)(),
                       std::optional<Duration> first_pause = {}) {
    for (auto wait = first_pause.value_or(pause);; wait = pause) {
      co_await async::sleep(wait);
      co_await attempt((this->*ask)());
    }
  }

  async::Task<> ask_redis() { return redis_watch_.ask(); }

  /// Once for each configuration, as soon as the keys are scanned.
  async::Task<> log_doubts() {
    const auto jobs = services_.jobs();
    if (doubted_.lock() == jobs) {
      co_return;
    }
    // Until its scan is done, a watched rule may have no timer for the keys that match.
    for (const auto& [name, rule] : jobs->rules) {
      if (!rule->keys) {
        continue;
      }
      const bool scanned = co_await rule->ownership.ready();
      if (!scanned) {
        co_return;
      }
    }
    auto findings = co_await redis::doubts_about(services_.redis, jobs->config);
    std::ranges::move(doubts_about(jobs->config), std::back_inserter(findings));
    doubted_ = jobs;
    for (const auto& finding : findings) {
      log().warning(fmt::format("{}: {}. {}", finding.subject, finding.text, finding.advice));
    }
  }

  async::Task<> follow_hints() {
    const auto jobs = services_.jobs();
    // A sweep takes 34 commands, so this keeps an idle engine near 11 a second for a few rules.
    services_.for_rules.sweep_every = std::clamp<Duration>(3s * jobs->rules.size(), 3s, 15s);
    if (jobs->rules.empty()) {
      co_return;
    }
    const auto hinted = co_await services_.for_rules.hints.exchange();
    for (const auto& [name, rule] : jobs->rules) {
      if (std::ranges::find(hinted, rule->stored_name) != hinted.end()) {
        rule->sweeper.tell(actors::Look{});
        rule->subscriber.tell(actors::Look{});
      }
    }
  }

  async::Task<> ask_database() {
    const auto jobs = services_.jobs();
    const auto sql = uses_database(jobs->config) ? jobs->sql : nullptr;
    if (!sql) {
      co_return;
    }
    std::string trouble;
    try {
      const auto answer = co_await async::timeout(async::awaited(sql->pinger.ping()), 5s);
      trouble = answer ? "" : "it has not answered for 5 s";
    } catch (const Error& error) {
      trouble = error.what();
    }
    // An answer does not end an outage that a flush has met, such as a standby that takes no write.
    if (!trouble.empty()) {
      sql->outage.failed(trouble);
    } else if (database_was_down_) {
      sql->outage.worked();
    }
    database_was_down_ = !trouble.empty();
  }

  async::Task<> ask_mail_server() {
    const auto jobs = services_.jobs();
    const auto mail = jobs->mail;
    if (!mail || !jobs->config.mail.probe || !sends_mail(jobs->config) ||
        mail->delivered.exchange(false)) {
      co_return;
    }
    const auto outcome = co_await mail->transport.probe();
    // The probe does not log in, so it cannot tell that the trouble which holds mails back is over.
    if (outcome.kind != Outcome::Kind::delivered && !mail->delivered) {
      mail->outage.failed(outcome.reason);
    } else if (!mail->destination->holds_back()) {
      mail->outage.worked();
    }
  }

  Services& services_;
  RedisWatch redis_watch_;
  std::weak_ptr<const Jobs> doubted_;
  bool database_was_down_ = false;
};

}  // namespace

Monitor spawn_monitor(caf::actor_system& system, Services& services) {
  return actors::spawn<MonitorState>(system, "Monitor", services);
}

}  // namespace ticktally
