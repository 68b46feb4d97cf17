#include <boost/test/unit_test.hpp>

#include "tests/actors/sim_site.hpp"

namespace ticktally::test {
namespace {

using namespace std::chrono_literals;

/// Runs `faults` while the application writes. A third of the seeds have little memory.
void under_writes(std::uint64_t seeds, const std::function<void(SimSite&, Dice&)>& faults) {
  for_each_seed(seeds, [&](std::uint64_t seed) {
    SimSite site{seed};
    site.start(seed % 3 == 0 ? SimSite::tiny_memory : SimSite::ample_memory);
    site.start_writing();
    site.sim.pass(site.sim.dice.millis(100, 1500));
    faults(site, site.sim.dice);
    site.sim.pass(site.sim.dice.millis(0, 1000));
    site.finish();
  });
}

/// Runs `faults` while four keys repeat every second, and checks each of their occurrences.
void with_series(std::uint64_t seeds, const std::function<void(SimSite&, Dice&)>& faults) {
  for_each_seed(seeds, [&](std::uint64_t seed) {
    static const Schedule every_second{{.repeat = "1s", .catch_up = CatchUp::all}};
    SimSite site{seed};
    auto& dice = site.sim.dice;
    site.redis.schedule = every_second;
    site.start(seed % 3 == 0 ? SimSite::tiny_memory : SimSite::ample_memory);
    std::map<std::string, Time> next;
    for (const std::string id : {"a", "b", "c", "d"}) {
      next[id] = site.sim.now() + dice.millis(1000, 2000);
      site.redis.keys.set(id, id, next[id]);
    }
    site.sim.pass(dice.millis(1000, 2000));
    faults(site, dice);
    site.redis.failures_in_100 = 0;
    site.recover();
    site.sim.pass(4s);
    for (const auto& partition : site.redis.partitions) {
      for (const auto& [occurrence, at] : partition.fired) {
        auto& due = next.at(occurrence.id);
        insist(occurrence.due == std::exchange(due, due + 1s), "a series has left its times");
        insist(at > occurrence.due, "an occurrence has fired early");
        insist(occurrence.value.bytes == occurrence.id, "an occurrence has lost its value");
      }
    }
    for (const auto& [id, due] : next) {
      insist(due > site.sim.now() - 1s, "a series has stopped");
    }
  });
}

/// Freezes the owner until a new engine, which has missed the last seconds' events, has taken over.
/// Returns the frozen engine.
SimEngine& pass_rule_to_new_engine(SimSite& site) {
  auto& first = site.owner();
  first.process.freeze();
  site.kill(site.standby(), site.sim.dice.millis(3000, 3500));
  site.sim.pass_until([&] { return &site.owner() != &first; }, "no engine takes over", 1ms);
  return first;
}

void any_fault(SimSite& site, Dice& dice) {
  auto& engine = dice.percent(75) ? site.owner() : site.standby();
  switch (dice.between(1, 6)) {
    case 1:
      return site.hand_over();
    case 2:
      return site.kill(engine);
    case 3:
      return site.freeze(engine, dice.millis(100, 5000));
    case 4:
      return site.cut(engine, dice.millis(0, 1500));
    case 5:
      return site.slow_down(dice.millis(100, 3000));
    default:
      return site.fill_queue(dice.millis(100, 1500));
  }
}

/// Also covers the tenth of a second for which a restored key waits to be recorded.
Duration time_for_a_few_rounds(const SimRedis& redis) {
  return redis.page < 10 ? 3s : 150ms + redis.longest_delay * 25ms;
}

int total(const SimRedis& redis, int SimPartition::*count) {
  int sum = 0;
  for (const auto& partition : redis.partitions) {
    sum += partition.*count;
  }
  return sum;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(key_worker_test)

BOOST_AUTO_TEST_CASE(without_faults_each_expiry_fires_once_and_on_time) {
  for_each_seed(300, [](std::uint64_t seed) {
    SimSite site{seed};
    site.checker.most_lateness = time_for_a_few_rounds(site.redis);
    site.start();
    site.start_writing();
    site.sim.pass(3s);
    site.finish();
  });
}

BOOST_AUTO_TEST_CASE(spilled_events_count_as_if_they_had_stayed_in_memory) {
  int spills = 0;
  for_each_seed(300, [&](std::uint64_t seed) {
    SimSite site{seed};
    site.start(SimSite::tiny_memory);
    site.start_writing();
    site.sim.pass(3s);
    site.finish();
    spills += total(site.redis, &SimPartition::spills);
  });
  BOOST_TEST(spills > 0);
}

BOOST_AUTO_TEST_CASE(a_clean_handover_loses_nothing_and_repeats_nothing) {
  under_writes(300, [](SimSite& site, Dice&) { site.hand_over(); });
}

BOOST_AUTO_TEST_CASE(the_standby_replays_what_a_killed_owner_had_not_stored) {
  under_writes(300, [](SimSite& site, Dice&) { site.kill(site.owner()); });
}

BOOST_AUTO_TEST_CASE(an_owner_that_is_killed_while_its_commits_fail_loses_nothing) {
  under_writes(450, [](SimSite& site, Dice& dice) {
    site.redis.refuses_commits = true;
    site.sim.pass(dice.millis(500, 2000));
    site.redis.refuses_commits = false;
    site.kill(site.owner());
  });
}

BOOST_AUTO_TEST_CASE(a_killed_owner_that_restarts_at_once_leaves_the_rule_to_the_standby) {
  under_writes(150, [](SimSite& site, Dice& dice) {
    site.kill(site.owner(), dice.millis(0, 1500));
    site.recover();
  });
}

BOOST_AUTO_TEST_CASE(an_owner_that_freezes_and_comes_back_does_no_harm) {
  under_writes(
      200, [](SimSite& site, Dice& dice) { site.freeze(site.owner(), dice.millis(1500, 4500)); });
}

BOOST_AUTO_TEST_CASE(a_round_that_is_fenced_midway_does_not_hang_later_scans) {
  under_writes(90, [](SimSite& site, Dice&) {
    auto& first = site.owner();
    // A freeze may come just after the commit, so it takes a few to fence one.
    for (int tries = 0; total(site.redis, &SimPartition::fenced_commits) == 0; ++tries) {
      insist(tries < 30, "no round was fenced");
      site.sim.pass_until([&] { return first.is_in_round(); }, "no round has started", 1ms);
      site.freeze(first, 3500ms);
      site.recover();
      site.hand_over();
      site.recover();
      insist(&site.owner() == &first, "the rule has not come back to the first engine");
    }
    first.inbox.want_scan();
    site.sim.pass_until([&] { return first.inbox.is_scanned(); }, "a later scan hangs");
  });
}

BOOST_AUTO_TEST_CASE(lost_requests_and_replies_only_repeat_occurrences) {
  under_writes(300, [](SimSite& site, Dice& dice) {
    site.checker.allows_repeats = true;
    site.redis.failures_in_100 = dice.between(1, 10);
    site.sim.pass(2s);
  });
}

BOOST_AUTO_TEST_CASE(a_gap_in_the_subscription_affects_only_the_keys_that_changed_in_it) {
  under_writes(300,
               [](SimSite& site, Dice& dice) { site.cut(site.owner(), dice.millis(0, 1000)); });
}

BOOST_AUTO_TEST_CASE(keys_on_a_master_that_is_down_hold_back_no_others) {
  for_each_seed(300, [](std::uint64_t seed) {
    SimSite site{seed};
    const auto on_that_master = [](const std::string& id) { return id.back() % 2 == 0; };
    site.checker.may_be_late = on_that_master;
    site.checker.most_lateness = 600ms + time_for_a_few_rounds(site.redis);
    site.start();
    site.start_writing();
    site.sim.pass(1s);
    site.redis.keys.is_down = on_that_master;
    site.sim.pass(5s);
    site.redis.keys.is_down = SimKeys::none;
    site.finish();
  });
}

BOOST_AUTO_TEST_CASE(a_slow_network_only_delays_occurrences) {
  under_writes(300, [](SimSite& site, Dice& dice) { site.slow_down(dice.millis(100, 4000)); });
}

BOOST_AUTO_TEST_CASE(a_full_queue_only_delays_occurrences) {
  under_writes(225, [](SimSite& site, Dice& dice) { site.fill_queue(dice.millis(100, 2000)); });
}

BOOST_AUTO_TEST_CASE(faults_one_after_another_lose_nothing_that_an_engine_has_heard) {
  under_writes(150, [](SimSite& site, Dice& dice) {
    site.checker.allows_repeats = true;
    site.redis.failures_in_100 = dice.between(0, 2);
    for (int faults = 0; faults < 3; ++faults) {
      any_fault(site, dice);
      site.recover();
    }
  });
}

BOOST_AUTO_TEST_CASE(after_faults_that_overlap_the_index_agrees_with_the_keys) {
  under_writes(150, [](SimSite& site, Dice& dice) {
    site.checker.allows_repeats = true;
    site.checker.doubts_all = true;
    site.redis.allows_marks = dice.percent(70);
    site.redis.failures_in_100 = dice.between(0, 10);
    for (int faults = 0; faults < 4; ++faults) {
      any_fault(site, dice);
      site.sim.pass(dice.millis(0, 300));
    }
  });
}

BOOST_AUTO_TEST_CASE(a_series_keeps_its_times_and_its_value_through_faults) {
  with_series(300, [](SimSite& site, Dice& dice) {
    site.redis.failures_in_100 = dice.between(0, 5);
    any_fault(site, dice);
  });
}

BOOST_AUTO_TEST_CASE(a_series_keeps_its_times_and_its_value_through_an_owner_that_dies_young) {
  with_series(300, [](SimSite& site, Dice& dice) {
    auto& first = pass_rule_to_new_engine(site);
    site.sim.pass(dice.millis(0, 600));  // Before or after the new owner's first mark.
    first.process.thaw();
    site.kill(site.owner());
  });
}

BOOST_AUTO_TEST_CASE(an_owner_that_dies_young_hides_no_later_write_from_the_next) {
  int checked = 0;
  for_each_seed(300, [&](std::uint64_t seed) {
    SimSite site{seed};
    auto& dice = site.sim.dice;
    site.start();
    site.redis.keys.set("k1", "old", site.sim.now() + 2s);
    site.sim.pass(1s);
    auto& first = pass_rule_to_new_engine(site);
    site.sim.pass_until([&] { return !site.redis.partition_for("k1").fired.empty(); },
                        "the key does not fire", 1ms);
    site.sim.pass(dice.millis(0, 300));
    site.sim.after(1ms, [&] { site.redis.keys.set("k1", "new", site.sim.now() + 20ms); });
    site.sim.after(dice.millis(0, 1000), [&] { first.process.thaw(); });
    site.kill(site.owner());
    // An owner that renews its claim before its first mark leaves no checkpoint, which is a gap.
    site.checker.doubts_all = site.redis.owner.checkpoint == 0;
    checked += site.checker.doubts_all ? 0 : 1;
    site.finish();
  });
  BOOST_TEST(checked > 0);
}

BOOST_AUTO_TEST_CASE(a_key_that_is_refreshed_often_is_seldom_read_and_fires_at_its_last_time) {
  for_each_seed(45, [](std::uint64_t seed) {
    SimSite site{seed};
    auto& dice = site.sim.dice;
    site.checker.most_lateness = 1s;
    site.start();
    const auto any_id = [&] { return fmt::format("s{}", dice.between(1, 6)); };
    for (int i = 0; i < 10; ++i) {
      site.redis.keys.set(any_id(), "session", site.sim.now() + 14s);
    }
    int read_before = 0;
    for (int i = 0; i < 600; ++i) {
      read_before = i == 300 ? site.owner().keys_read() : read_before;
      site.redis.keys.retime(any_id(), site.sim.now() + 14s);
      site.sim.pass(dice.millis(0, 3));
    }
    insist(site.owner().keys_read() - read_before < 30, "most refreshes have had the key read");
    site.redis.keys.remove(any_id());
    site.redis.keys.retime(any_id(), site.sim.now() + dice.millis(1, 12'000));
    site.sim.pass(14s);
    site.finish();
  });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ticktally::test
