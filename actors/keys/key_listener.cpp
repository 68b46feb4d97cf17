#include <fmt/core.h>

#include "actors/actor_state.hpp"
#include "actors/timer_actors.hpp"
#include "adapters/redis/timers/key_scan.hpp"
#include "adapters/redis/timers/notifications.hpp"
#include "core/async/semaphore.hpp"
#include "core/text/hash.hpp"

namespace ticktally::actors {
namespace {

class ListenerState : public ActorState<KeyListener> {
 public:
  ListenerState(Self& self, RuleServices& shared)
      : ActorState(self, shared.log),
        shared_(shared),
        scan_(shared.redis, shared.feed),
        probe_(shared.redis, shared.name_space) {}

  Behavior make_behavior() override {
    using namespace std::chrono_literals;
    scope().spawn(repeat(100ms, &ListenerState::tick));
    scope().spawn(repeat(100ms, &ListenerState::subscribe));
    scope().spawn(repeat(200ms, &ListenerState::mark));
    scope().spawn(repeat(50ms, &ListenerState::scan));
    scope().spawn(repeat(2s, &ListenerState::inspect));
    return {resume_tasks()};
  }

 private:
  async::Task<> repeat(Duration pause, async::Task<> (ListenerState::*work)()) {
    while (true) {
      co_await attempt((this->*work)());
      co_await beat_.wait_until(next_beat(clock().now(), pause));
    }
  }

  async::Task<> tick() {
    shared_.feed.tick();
    co_return;
  }

  async::Task<> subscribe() { return shared_.feed.subscribe(); }
  async::Task<> mark() { return shared_.feed.mark(); }

  /// Waits until the rules have stopped asking, so that one scan serves all that start together.
  async::Task<> scan() {
    std::uint64_t requests = 0;
    bool wanted = false;
    const auto watches = shared_.feed.watches();
    for (const auto& watch : watches) {
      const auto scans = watch.inbox->scans();
      requests += scans.wanted;
      wanted |= scans.wanted > scans.done;
    }
    // On a busy machine, the requests of many rules come with pauses between them.
    constexpr std::size_t rules_per_quiet_beat = 5;
    quiet_beats_ = std::exchange(scan_requests_, requests) == requests ? quiet_beats_ + 1 : 0;
    const bool settled = quiet_beats_ > watches.size() / rules_per_quiet_beat;
    const auto heard = shared_.feed.heard();
    scan_put_off_ = wanted ? scan_put_off_ + 1 : 0;
    if (!wanted || heard.masters.empty() || (!settled && scan_put_off_ < 40)) {
      co_return;
    }
    // A server that has restarted has lost its flags.
    co_await inspect();
    deletes_by_expiry_ =
        co_await redis::reports_deletion_as_expiry(shared_.redis, heard.masters.front());
    shared_.expiry_may_be_deletion = deletes_by_expiry_ && !deaf_;
    co_await scan_.run();
    scan_put_off_ = 0;
    if (!heard.all()) {
      co_await async::sleep(std::chrono::seconds{1});
    }
  }

  async::Task<> inspect() {
    const auto permit = co_await inspecting_.acquire();
    const auto watches = shared_.feed.watches();
    for (const auto& watch : watches) {
      show_refusal(watch);
    }
    if (shared_.feed.heard().masters.empty()) {
      co_return;
    }
    const auto flags = co_await redis::enable_events(shared_.redis, shared_.name_space);
    if (flags.repaired && inspected_) {
      log().warning("notify-keyspace-events had lost flags, which are set again");
    }
    const bool repaired_elsewhere = co_await exchange_repairs(flags.repaired);
    const std::uint64_t emptied = shared_.redis.emptied;
    if (flags.repaired || repaired_elsewhere || std::exchange(emptied_, emptied) != emptied) {
      note_missed_events();
    }
    inspected_ = true;
    if (flags.unknown && (deaf_ || clock().now() >= next_probe_)) {
      next_probe_ = clock().now() + std::chrono::seconds{10};
      co_await attempt(probe());
    }
  }

  /// Whichever engine repairs the flags, each owner must scan. Returns whether another has.
  async::Task<bool> exchange_repairs(bool repaired) {
    const auto key = redis::format_key(shared_.name_space);
    const auto token = random_id();
    std::vector<redis::Command> commands;
    commands.emplace_back("HGET", key).add("flags_repaired");
    if (repaired) {
      commands.emplace_back("HSET", key).add("flags_repaired").add(token);
    }
    const auto replies = co_await shared_.redis.try_each(std::move(commands));
    const auto stored = replies.front() ? std::string{replies.front()->text()} : last_repair_;
    const bool changed = inspected_ && stored != last_repair_;
    last_repair_ = repaired && replies.back() && !replies.back()->failed() ? token : stored;
    co_return changed;
  }

  void note_missed_events() {
    for (const auto& watch : shared_.feed.watches()) {
      watch.inbox->missed();
    }
  }

  void show_refusal(const redis::Watch& watch) {
    const auto kind = "subscription " + watch.stored_name;
    if (watch.refusal.empty()) {
      return shared_.incidents.clear(kind, "redis");
    }
    const auto text = fmt::format("it refuses the subscription to the keys {}: {}",
                                  watch.matcher.pattern().glob(), watch.refusal);
    log().recurring("Redis: " + text);
    shared_.incidents.note(kind, {StatusFinding::Level::failure, "redis", text},
                           std::chrono::seconds{10});
  }

  /// For a server that denies CONFIG.
  async::Task<> probe() {
    const auto missing = co_await probe_.run();
    if (!missing.empty()) {
      const auto text = fmt::format(
          "key events do not arrive, and Redis denies CONFIG: add {} to its "
          "notify-keyspace-events, which needs {}",
          missing, redis::needed_flags);
      log().recurring(text);
      shared_.incidents.note("flags", {StatusFinding::Level::failure, "redis", text},
                             std::chrono::seconds{30});
    }
    if (std::exchange(deaf_, !missing.empty()) && !deaf_) {
      log().info("key events arrive again");
      shared_.incidents.clear("flags", "redis");
      note_missed_events();
    }
    shared_.expiry_may_be_deletion = deletes_by_expiry_ && !deaf_;
  }

  RuleServices& shared_;
  async::Signal beat_;
  redis::KeyScan scan_;
  std::uint64_t scan_requests_ = 0;
  int scan_put_off_ = 0;
  std::size_t quiet_beats_ = 0;

  async::Semaphore inspecting_{1};
  bool inspected_ = false;
  std::string last_repair_;
  std::uint64_t emptied_ = 0;
  redis::EventProbe probe_;
  async::Instant next_probe_;
  bool deaf_ = false;
  bool deletes_by_expiry_ = false;
};

}  // namespace

KeyListener spawn_key_listener(caf::actor_system& system, RuleServices& shared) {
  return spawn<ListenerState>(system, "KeyListener", shared);
}

}  // namespace ticktally::actors
