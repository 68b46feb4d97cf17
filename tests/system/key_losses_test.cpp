// No loss is silent: each is a log line, a finding and a metric.

#include <boost/test/unit_test.hpp>

#include "tests/system/watched_carts.hpp"

namespace ticktally::test {

BOOST_FIXTURE_TEST_SUITE(key_losses_test, WatchedCarts)

BOOST_AUTO_TEST_CASE(a_first_start_and_keys_that_fire_report_no_loss) {
  start_watching();
  const auto ids = numbered("", 20);
  set_carts(ids, now_ms() + lead_ms);
  BOOST_TEST(wait_until_fired(ids).with_data(value_as_data) == ids.size());
  for (const auto* name :
       {"key_gaps_total", "spilled_events_total", "without_value_total", "evicted_keys_total"}) {
    BOOST_TEST(rule_metric(name) == 0, name);
  }
  BOOST_TEST(metric_of(engine, "redis_emptied_total") == 0);
  BOOST_CHECK_EQUAL(engine.status().at("findings"), Json::array());
}

BOOST_AUTO_TEST_CASE(an_owner_fences_again_when_a_rollback_has_left_another_epoch) {
  start_watching();
  // The owner's fence was lost; and then its own record was, after a later owner's fence.
  for (const int shift : {-1, 1}) {
    const auto epoch = std::stoll(redis.call({"HGET", "ticktally:rule:cart:owner", "epoch"}).text);
    const auto other = std::to_string(epoch + shift);
    for (int partition = 0; partition < 16; ++partition) {
      redis.call({"HSET", "ticktally:rule:{cart:" + std::to_string(partition) + "}:meta", "epoch",
                  other, "spill_epoch", other});
    }
    const auto ids = numbered(other + "-", 200);
    set_carts(ids, now_ms() + lead_ms);
    wait_until_fired(ids);
    const auto owner = redis.call({"HGET", "ticktally:rule:cart:owner", "epoch"}).text;
    BOOST_TEST(redis.call({"HGET", "ticktally:rule:{cart:0}:meta", "epoch"}).text == owner);
    BOOST_TEST((std::stoll(owner) == epoch) == (shift < 0));
  }
  BOOST_TEST(redis.call({"XLEN", cart_stream}).integer == 400);
}

BOOST_AUTO_TEST_CASE(the_debug_log_says_why_a_key_fired_or_did_not_and_never_has_its_value) {
  config["engine"]["log_level"] = "debug";
  start_watching();
  redis.call({"SET", "cart:kept", "a secret", "PX", "3600000"});
  wait_for_timers(1);
  delete_carts({"kept"});
  wait_for_timers(0);
  set_carts({"due"}, now_ms() + lead_ms);
  wait_until_fired({"due"});
  for (const auto* words :
       {"had no timer; heard written", "heard deleted", "leaves no timer", "fires for 2"}) {
    BOOST_TEST(eventually([&] { return engine.logged(words) > 0; }), words);
  }
  BOOST_TEST(engine.logged("a secret") == 0);
}

BOOST_AUTO_TEST_CASE(spilled_events_that_a_failover_brings_back_are_dealt_with_at_once) {
  start_watching();
  set_carts({"back"}, now_ms() + hour_ms);
  wait_for_timers(1);
  auto spill = redis.call({"KEYS", "*:due"}).elements.at(0).text;
  spill.replace(spill.rfind("due"), 3, "spill");
  // One event: the key was written.
  redis.call({"HSET", spill, "back", "\x01\x01"});
  redis.call({"CLIENT", "KILL", "TYPE", "pubsub"});
  BOOST_TEST(eventually([&] { return redis.call({"EXISTS", spill}).integer == 0; }));
}

// laravel/docs#1786
BOOST_AUTO_TEST_CASE(flushdb_is_reported_and_later_keys_fire) {
  start_watching();
  set_carts({"lost"}, now_ms() + hour_ms);
  wait_for_timers(1);
  redis.call({"FLUSHDB"});

  BOOST_CHECK_EQUAL(wait_for_finding("redis", "has been emptied").at("level"), "failure");
  BOOST_TEST(engine.logged("has been emptied") == 1);
  const Ids later{"later"};
  set_carts(later, now_ms() + lead_ms);
  BOOST_TEST(wait_until_fired(later).count(later, 1) == 1);
  BOOST_TEST(metric_of(engine, "redis_emptied_total") == 1);
}

BOOST_AUTO_TEST_CASE(a_restart_of_redis_that_keeps_its_data_is_a_gap_and_not_an_emptying) {
  start_watching();
  redis.call({"SAVE"});
  redis.restart();
  const Ids later{"later"};
  set_carts(later, now_ms() + hour_ms);
  wait_for("the key's timer", [&] { return engine.get("/v1/timers/cart/later").status == 200; });
  wait_for_finding("rule cart", "a gap in its key events");
  BOOST_TEST(metric_of(engine, "redis_emptied_total") == 0);
}

BOOST_AUTO_TEST_CASE(a_broken_subscription_is_reported_and_what_changed_meanwhile_is_found) {
  start_watching();
  set_carts({"deleted"}, now_ms() + hour_ms);
  wait_for_timers(1);
  engine.process().signal(SIGSTOP);
  redis.call({"CLIENT", "KILL", "TYPE", "pubsub"});
  delete_carts({"deleted"});
  set_carts({"new", "newer"}, now_ms() + hour_ms);
  engine.process().signal(SIGCONT);

  wait_for_finding("rule cart", "a gap in its key events");
  BOOST_TEST(engine.logged("a gap in its key events") > 0);
  BOOST_TEST(rule_metric("key_gaps_total") > 0);
  wait_for("the deletion", [&] { return engine.get("/v1/timers/cart/deleted").status == 404; });
  wait_for_timers(2);
}

BOOST_AUTO_TEST_CASE(a_time_without_any_engine_is_reported_as_a_gap) {
  start_watching();
  engine.restart();
  wait_for_finding("rule cart", "before this engine took over");
  BOOST_TEST(rule_metric("key_gaps_total") == 1);
}

BOOST_AUTO_TEST_CASE(a_key_that_expires_unread_is_reported) {
  start_watching();
  engine.process().signal(SIGSTOP);
  redis.call({"SET", cart_key("unread"), value, "PX", "1"});
  wait_for("the key to expire", [&] { return expiry_of(cart_key("unread")) == -2; });
  engine.process().signal(SIGCONT);

  BOOST_TEST(wait_until_fired({"unread"}).with_data("null") == 1);
  wait_for_finding("rule cart", "fired without data: 1 ");
  BOOST_TEST(engine.logged("fired without data") == 1);
  BOOST_TEST(rule_metric("without_value_total") == 1);
}

BOOST_AUTO_TEST_CASE(events_that_outgrow_memory_wait_in_redis_and_none_is_lost) {
  redis.call({"CONFIG", "SET", "client-output-buffer-limit", "pubsub 0 0 0"});
  start_watching();
  // Long ids fill the memory for events with few keys.
  const auto ids = numbered(std::string(480, 'x'), 45'000);
  const Ids doomed(ids.begin(), ids.begin() + 40'000);
  engine.process().signal(SIGSTOP);
  set_carts(ids, now_ms() + hour_ms);
  engine.process().signal(SIGCONT);
  wait_for_finding("rule cart", "their events wait in Redis");
  delete_carts(doomed);

  wait_for("the spilled events to be used up", [&] {
    return redis.call({"KEYS", "ticktally:*:spill"}).elements.empty();
  });
  wait_for_timers(ids.size() - doomed.size());
  BOOST_TEST(engine.logged("their events wait in Redis") > 0);
  BOOST_TEST(rule_metric("spilled_events_total") > 0);
  BOOST_TEST(rule_metric("key_gaps_total") == 0);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ticktally::test
