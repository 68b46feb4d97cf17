#include <boost/test/unit_test.hpp>

#include "adapters/redis/client/client.hpp"
#include "adapters/redis/counters/counter_store.hpp"
#include "adapters/redis/deliveries/delivery_store.hpp"
#include "adapters/redis/timers/event_store.hpp"
#include "adapters/redis/timers/ownership.hpp"
#include "adapters/redis/timers/timer_store.hpp"
#include "core/async/scope.hpp"
#include "tests/support/redis_server.hpp"

namespace ticktally::redis {
namespace {

using namespace std::chrono_literals;
using async::block_on;

std::vector<LeasedEntry> lease_one(DeliveryStore& store) {
  return block_on(store.lease({.partition = 0, .most_occurrences = 1})).entries;
}

void settle(DeliveryStore& store, std::vector<LeasedEntry> entries, Fate::Kind kind) {
  entries.at(0).fates = {{.kind = kind, .attempt = 1}};
  block_on(store.settle(0, entries, {}, false));
}

struct Stores {
  /// A commit that makes a timer which is long overdue, or that fires and ends it.
  Commit toggle(const std::string& id, std::int64_t epoch = 0) {
    auto snapshot = block_on(timers.read(0, {id}));
    const auto& entry = snapshot.timers.at(0);
    const Timer timer{.timing{.anchor = Time{1s}}, .due = Time{1s}};
    const TimerUpdate update =
        entry.timer ? TimerUpdate{{}, {{id, timer.due, {}}}} : TimerUpdate{timer, {}};
    return {0, snapshot.version, snapshot.now, epoch, {{entry, update}}};
  }

  Committed commit(const Commit& changes) { return block_on(timers.commit(changes)); }

  test::RedisServer server;
  Config config{.redis{.url = server.url()}};
  async::IoThread io;
  Client client{io, config.redis, greeting(config), Log{config.engine}};
  RuleKeys keys{"ticktally", "rule"};
  TimerStore timers{client, keys, 1};
  CounterStore counter{client, counter_keys("ticktally", "likes", "hash")};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(redis_stores_test, Stores)

BOOST_AUTO_TEST_CASE(commands_that_miss_a_script_together_send_its_text_once_and_keep_their_order) {
  const Script count{"return redis.call('INCR', KEYS[1])"};
  const std::vector commands(100, Command{count, std::vector<std::string>{"count"}});
  block_on(client.call(Command{"PING"}));
  server.call({"CONFIG", "RESETSTAT"});
  const auto replies = block_on(client.call_all(commands));
  BOOST_TEST(replies.front().integer() == 1);
  BOOST_TEST(replies.back().integer() == 100);
  const auto stats = server.call({"INFO", "commandstats"}).text;
  BOOST_TEST(stats.find("cmdstat_eval:calls=1,") != std::string::npos, stats);

  server.call({"SCRIPT", "FLUSH"});
  BOOST_TEST(block_on(client.call_all(commands)).back().integer() == 200);
}

BOOST_AUTO_TEST_CASE(a_commit_leaves_out_only_the_timers_that_changed_since_they_were_read) {
  auto both = toggle("a");
  both.changes.push_back(toggle("b").changes.at(0));
  commit(toggle("a"));
  BOOST_TEST(commit(both).stale == std::vector<std::size_t>{0});
  BOOST_TEST(block_on(timers.totals()).timers == 2);
}

BOOST_AUTO_TEST_CASE(an_insert_leaves_out_what_is_stored_or_due_and_makes_earlier_reads_stale) {
  const auto far = block_on(timers.now()) + 1h;
  const Timer later{.timing{.anchor = far}, .due = far};
  commit(toggle("stored"));
  const auto read_before = toggle("new");
  const std::map<int, std::vector<StoredTimer>> wanted{{0, {{"stored", later}, {"new", later}}},
                                                       {1, {{"due", Timer{.due = Time{1s}}}}}};
  BOOST_TEST(block_on(timers.insert(wanted)) == std::vector<std::string>({"stored", "due"}));
  BOOST_CHECK(block_on(timers.read(0, {"new"})).timers.at(0).timer == later);
  BOOST_TEST(commit(read_before).stale.size() == 1U);
}

BOOST_AUTO_TEST_CASE(a_commit_that_is_sent_twice_fires_once) {
  commit(toggle("a"));
  const auto fire = toggle("a");
  BOOST_TEST(commit(fire).stale.empty());
  BOOST_TEST(commit(fire).stale.size() == 1U);
  BOOST_TEST(block_on(timers.totals()).queued == 1);
}

BOOST_AUTO_TEST_CASE(one_engine_owns_a_rule_and_its_fence_shuts_out_the_one_before) {
  Claims claims{client};
  Ownership first{claims, keys.owner(), "key:{id}"};
  Ownership second{claims, keys.owner(), "key:{id}"};
  const auto checkpoint = position_of(Time{5s});
  const auto old_epoch = block_on(first.claim({3s})).epoch;
  BOOST_TEST(block_on(second.claim({3s})).epoch == 0);
  block_on(first.claim({0s, old_epoch, false, checkpoint}));
  const auto answer = block_on(second.claim({3s}));
  BOOST_TEST(answer.epoch > old_epoch);
  BOOST_TEST(answer.checkpoint == checkpoint);

  EventStore events{client, keys};
  block_on(events.fence(0, answer.epoch));
  BOOST_TEST(commit(toggle("a", old_epoch)).fenced);
  BOOST_TEST(commit(toggle("a", answer.epoch + 1)).fenced);  // Its fence has been lost.
  BOOST_TEST(!commit(toggle("a", answer.epoch)).fenced);
  BOOST_TEST(!block_on(first.ready()));
  block_on(second.claim({3s, answer.epoch, true}));
  BOOST_TEST(block_on(first.ready()));
}

BOOST_AUTO_TEST_CASE(a_worker_whose_lease_has_passed_on_cannot_settle) {
  commit(toggle("a"));
  commit(toggle("a"));
  DeliveryStore brief{client, keys, 1ms};
  DeliveryStore patient{client, keys, 1h};
  const auto stale = lease_one(brief);
  std::vector<LeasedEntry> fresh;
  BOOST_TEST_REQUIRE(test::eventually([&] { return !(fresh = lease_one(patient)).empty(); }));

  settle(brief, stale, Fate::Kind::dead);
  BOOST_TEST(block_on(timers.totals()).dead == 0);
  BOOST_TEST(block_on(timers.totals()).queued == 1);
  settle(patient, fresh, Fate::Kind::delivered);
  BOOST_TEST(block_on(timers.totals()).queued == 0);
}

BOOST_AUTO_TEST_CASE(the_queue_drains_at_maxmemory) {
  commit(toggle("a"));
  commit(toggle("a"));
  server.call({"CONFIG", "SET", "maxmemory", "1"});
  DeliveryStore deliveries{client, keys, 1h};
  settle(deliveries, lease_one(deliveries), Fate::Kind::delivered);
  BOOST_TEST(block_on(timers.totals()).queued == 0);
}

BOOST_AUTO_TEST_CASE(a_hash_is_sealed_at_maxmemory_and_once_until_it_is_dropped) {
  server.call({"HINCRBY", "hash", "a", "1"});
  server.call({"EXPIRE", "hash", "100"});
  server.call({"CONFIG", "SET", "maxmemory", "1"});
  const auto batch = block_on(counter.seal()).value();
  server.call({"CONFIG", "SET", "maxmemory", "0"});
  BOOST_TEST(server.call({"TTL", "ticktally:counter:likes:{hash}:sealed"}).integer == -1);

  server.call({"HINCRBY", "hash", "b", "1"});
  BOOST_TEST(block_on(counter.seal())->token == batch.token);
  block_on(counter.drop(batch));
  BOOST_TEST(!block_on(counter.holds(batch)));
  const auto next = block_on(counter.seal()).value();
  BOOST_TEST(next.id != batch.id);
  block_on(counter.drop(batch));
  BOOST_TEST(block_on(counter.holds(next)));
}

BOOST_AUTO_TEST_CASE(an_addition_that_redis_refuses_is_undone_and_the_others_go_in) {
  server.call({"HSET", "hash", "bad", "many"});
  const auto refusals = block_on(counter.add({{{{"a", 5}, {"bad", 1}}}, {{{"a", 2}}}}));
  BOOST_TEST(refusals.at(0).has_value());
  BOOST_TEST(!refusals.at(1).has_value());
  BOOST_TEST(server.call({"HGET", "hash", "a"}).text == "2");
}

BOOST_AUTO_TEST_CASE(a_counters_keys_lie_in_the_slot_of_its_hash) {
  BOOST_TEST(slot_of("123456789") == 0x31c3);  // From the cluster specification.
  for (const auto* hash : {"plain", "{tag}:likes", "odd}name", "empty{}tag", "open{"}) {
    for (const auto& key : counter_keys("ticktally", "likes", hash)) {
      BOOST_TEST(slot_of(key) == slot_of(hash), key);
    }
  }
}

BOOST_AUTO_TEST_CASE(another_stored_format_is_refused_untouched) {
  server.call({"HSET", "ticktally:format", "version", "99", "partitions", "16"});
  BOOST_CHECK_THROW(block_on(counter.seal()), Error);
  BOOST_TEST(server.call({"DBSIZE"}).integer == 1);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ticktally::redis
