#include "actors/sources/source.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "actors/actor_state.hpp"
#include "actors/rule_context.hpp"
#include "core/async/signal.hpp"
#include "core/deliveries/outcome.hpp"
#include "core/limits.hpp"
#include "core/text/hash.hpp"

namespace ticktally::actors {
namespace {

constexpr std::chrono::seconds turn_term{6};

/// How much longer than the engine that ran the source last any other engine waits. That engine has
/// the marks in memory.
constexpr std::chrono::seconds head_start{2};

/// By when an engine that has the turn at `now` gets the next, unless another engine takes over.
Time next_run_after(Time now, Duration every) {
  return now + every + head_start + turn_term;
}

class SourceFollowerState : public ActorState<SourceFollower> {
 public:
  SourceFollowerState(Self& self, RuleContext& rule) : ActorState(self, rule.log), rule_(rule) {}

  Behavior make_behavior() override {
    scope().spawn(follow());
    return {resume_tasks()};
  }

 private:
  async::Task<> follow() {
    while (true) {
      Duration wait = std::chrono::seconds{1};
      try {
        wait = co_await rule_.source->run_if_due();
      } catch (const Error&) {
        // The Redis client has logged it.
      }
      // So that a Redis that has been emptied is soon filled again.
      co_await async::sleep(std::min<Duration>(wait, std::chrono::seconds{10}));
    }
  }

  RuleContext& rule_;
};

}  // namespace

Source::Source(RuleContext& rule)
    : rule_(rule),
      store_(rule.redis, rule.layout),
      thread_(1, [this](const std::stop_token&) { return std::make_unique<SourceState>(store_); }) {
}

void Source::configure(const Rule& rule, const std::string& database_url) {
  settings_ = rule.source ? std::make_shared<const SourceSettings>(
                                SourceSettings{*rule.source, database_url, rule.calendar})
                          : nullptr;
}

SourceSettings Source::settings() const {
  const auto settings = settings_.load();
  if (!settings) {
    throw Error{Fault::conflict, fmt::format("rule {} has no source", rule_.name)};
  }
  return *settings;
}

async::Task<Duration> Source::run_if_due() {
  RunRequest request{settings()};
  const auto every = request.settings.source.every;
  const auto token = random_id();
  request.turn = co_await store_.claim(token, turn_term, runs_here_ ? every : every + head_start);
  if (request.turn.wait > Duration::zero()) {
    if (runs_here_ && request.turn.now > next_run_.load()) {
      runs_here_ = false;
      thread_.post([](SourceState& state) { state.memory.clear(); });
    }
    co_return std::min<Duration>(request.turn.wait, every + head_start);
  }
  runs_here_ = true;
  const auto began = async::real_clock().now();
  co_await run_turn(token, std::move(request));
  // A run that takes longer than `every` leaves the database some rest.
  const auto took = std::chrono::ceil<Duration>(async::real_clock().now() - began);
  co_return std::max<Duration>(every - took, std::min<Duration>(every, head_start / 2));
}

async::Task<redis::SourceReport> Source::run_now(bool force) {
  RunRequest request{.settings = settings(), .full = true, .force = force};
  const auto token = random_id();
  while (true) {
    request.turn = co_await store_.claim(token, turn_term, {});
    if (request.turn.wait == Duration::zero()) {
      break;
    }
    co_await async::sleep(Duration{50});
  }
  auto report = co_await run_turn(token, std::move(request));
  if (!runs_here_) {
    thread_.post([](SourceState& state) { state.memory.clear(); });
  }
  if (!report.error.empty()) {
    throw Error{Fault::conflict, "the source has failed: " + report.error};
  }
  co_return report;
}

async::Task<redis::SourceReport> Source::run_turn(std::string token, RunRequest request) {
  // If this task is cancelled, the run stops too.
  std::stop_source stop;
  const auto request_stop = [](std::stop_source* source) { source->request_stop(); };
  const std::unique_ptr<std::stop_source, decltype(request_stop)> guard{&stop, request_stop};
  request.stop = stop.get_token();
  redis::SourceReport report{request.turn.now};
  const auto every = request.settings.source.every;
  next_run_ = next_run_after(request.turn.now, every);
  try {
    auto renewing = keep_turn(token, every, stop);
    co_await renewing.fork();
    const auto job = [this, request](SourceState& state) {
      return run_source(rule_, store_, state, request);
    };
    auto running = thread_.run(job);
    report = co_await running;
  } catch (const Error& error) {
    report.error = as_reason(error.what());
  }
  log_run(report);
  co_await store_.end_turn(token, report);
  co_return report;
}

async::Task<> Source::keep_turn(std::string token, Duration every, std::stop_source stop) {
  while (!stop.stop_requested()) {
    co_await async::sleep(turn_term / 3);
    try {
      const auto turn = co_await store_.claim(token, turn_term, limits::duration);
      if (turn.wait > Duration::zero()) {
        stop.request_stop();
      } else {
        next_run_ = next_run_after(turn.now, every);
      }
    } catch (const Error&) {
      // The marks' versions keep two runs apart all the same.
    }
  }
}

void Source::log_run(const redis::SourceReport& report) const {
  const auto& log = rule_.log;
  if (!report.error.empty()) {
    return log.recurring("its source has failed: " + report.error);
  }
  const auto& [set, cancelled, bad] = report.counts;
  if (set + cancelled > 0) {
    log.info(fmt::format("its source has set {} timers, and cancelled {}", set, cancelled));
  }
  if (bad > 0) {
    log.recurring(fmt::format("its source has {} bad rows, such as {}", bad, report.bad_row));
  }
  if (report.held_back > 0) {
    log.recurring(fmt::format("its source would cancel {} timers, which is over max_cancel",
                              report.held_back));
  }
}

SourceFollower spawn_source_follower(caf::actor_system& system, RuleContext& rule) {
  return spawn<SourceFollowerState>(system, "SourceFollower", rule);
}

}  // namespace ticktally::actors
