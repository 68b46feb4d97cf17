// A Redis that goes back to a snapshot, and what the status tells of a counter.

#include <boost/test/data/test_case.hpp>
#include <boost/test/unit_test.hpp>
#include <functional>
#include <vector>

#include "tests/support/free_port.hpp"
#include "tests/system/deployment.hpp"

namespace ticktally::test {

BOOST_AUTO_TEST_SUITE(rollback_test)

using boost::test_tools::per_element;

struct Restored : Deployment {
  Json figures() const { return engine.status().at("counters").at("likes"); }

  /// Saves Redis with 5 and 7 in the live hash, has them counted, and restores it.
  void count_and_restore(Dialect dialect) {
    add_likes(2, dialect);
    start();
    settled_likes();
    stop();
    like("1", 5);
    like("2", 7);
    redis.call({"SAVE"});
    start();
    BOOST_TEST(settled_likes() == (Likes{5, 7}), per_element());
    stop();
    redis.restart();
  }

  void start_and_park() {
    start();
    wait_for("two letters", [&] { return figures().at("dead") == 2; });
  }
};

BOOST_DATA_TEST_CASE_F(Restored, what_a_snapshot_brings_back_is_parked_and_not_counted_again,
                       dialects, dialect) {
  count_and_restore(dialect);
  BOOST_TEST(command_json({"counter", "get", "likes", "1"}).at("total") == 5);
  like("2", 1);  // New, but nothing tells it from the 7.
  start_and_park();
  like("1", 10);
  BOOST_TEST(count_of("1").at("total") == 15);
  BOOST_TEST(settled_likes() == (Likes{15, 7}), per_element());
  BOOST_TEST(count_of("2").at("total") == 7);
  BOOST_TEST(engine.logged("Redis was rolled back") == 1);

  const auto letters = like_letters();
  BOOST_TEST(letters.size() == 2U);
  for (const auto& letter : letters) {
    BOOST_TEST(letter.at("outside_totals") == true);
    BOOST_TEST(letter.at("value") == (letter.at("id") == "1" ? 5 : 8));
  }
}

BOOST_FIXTURE_TEST_CASE(letters_of_a_rollback_are_retried_only_one_by_one, Restored) {
  count_and_restore(Dialect::sqlite);
  start_and_park();
  BOOST_TEST(engine.command({"dead", "list"}).out.find("rollback: ") != std::string::npos);
  const auto all = engine.command({"dead", "retry", "likes", "--all"});
  BOOST_TEST(all.out == "retried 0\n");
  BOOST_TEST(all.err.find("left out 2") != std::string::npos);

  const auto letters = like_letters();
  const std::string first = letters.at(letters.at(0).at("id") == "1" ? 0 : 1).at("letter");
  database->query("DELETE FROM v5_like_num WHERE id = 1");
  BOOST_TEST(engine.command({"dead", "retry", first}).status == 1);
  BOOST_TEST(like_letters() == letters);
  database->query("INSERT INTO v5_like_num VALUES (1, 0)");
  command_json({"dead", "retry", first});
  BOOST_TEST(command_json({"dead", "drop", "likes", "--all"}).at("dropped") == 1);
  BOOST_TEST(settled_likes() == (Likes{5, 7}), per_element());
}

BOOST_FIXTURE_TEST_CASE(a_snapshot_of_a_sealed_batch_needs_no_decision, Restored) {
  add_likes(1);
  start();
  settled_likes();
  auto application = database->connect();
  application.query("BEGIN; LOCK TABLE v5_like_num");
  like("1", 5);
  wait_for("the seal", [&] { return figures().at("live") == 0; });
  redis.call({"SAVE"});
  application.query("COMMIT");
  wait_for("the flush", [&] { return figures().at("sealed") == 0; });
  redis.restart();
  BOOST_TEST(settled_likes().at(0) == 5);
  BOOST_TEST(like_letters().empty());
}

BOOST_FIXTURE_TEST_CASE(a_master_that_has_become_a_replica_gives_no_count, Restored) {
  add_likes(1);
  start();
  like("1", 5);
  BOOST_TEST(count_of("1").at("total") == 5);
  redis.call({"REPLICAOF", "127.0.0.1", std::to_string(free_port())});
  BOOST_TEST(engine.get("/v1/counters/likes/1").status == 503);
  redis.call({"REPLICAOF", "NO", "ONE"});
}

BOOST_FIXTURE_TEST_CASE(a_master_that_has_become_a_replica_confirms_no_repeat, Restored) {
  add_likes(1);
  config["counters"]["likes"]["members"] = {{"keep", "forever"}};
  start();
  const auto join = [&] { return engine.put("/v1/counters/likes/1/members/ada", "").status; };
  const auto add = [&] {
    return http({.method = "POST",
                 .url = engine.url("/v1/counters/likes/1"),
                 .body = "step=1",
                 .headers = {"Idempotency-Key: first"}})
        .status;
  };
  for (const auto& send : std::vector<std::function<int()>>{join, add}) {
    wait_for("the first to be taken", [&] { return send() < 300; });
    redis.call({"REPLICAOF", "127.0.0.1", std::to_string(free_port())});
    BOOST_TEST(send() == 503);
    redis.call({"REPLICAOF", "NO", "ONE"});
  }
  BOOST_TEST(settled_likes().at(0) == 2);
}

BOOST_FIXTURE_TEST_CASE(the_status_tells_why_a_counter_cannot_flush, Restored) {
  add_likes(1);
  database->query("DROP TABLE v5_like_num");
  start();
  wait_for("a reason", [&] { return !figures().at("flush_error").is_null(); });
  BOOST_TEST(engine.command({"status"}).out.find("v5_like_num does not exist") !=
             std::string::npos);
  create_likes_table(*database, 1);
  like("9", 1);
  wait_for("a letter", [&] { return figures().at("dead") == 1; });
  wait_for("no reason", [&] { return figures().at("flush_error").is_null(); });
}

BOOST_FIXTURE_TEST_CASE(the_status_answers_while_the_database_does_not, Restored) {
  add_likes(1);
  start();
  settled_likes();
  auto application = database->connect();
  application.query("BEGIN; LOCK TABLE ticktally_dead");
  BOOST_TEST(figures().at("dead").is_null());
  application.query("COMMIT");
  wait_for("the figure", [&] { return figures().at("dead") == 0; });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ticktally::test
