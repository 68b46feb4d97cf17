#include <array>
#include <boost/test/data/test_case.hpp>
#include <boost/test/unit_test.hpp>
#include <set>

#include "tests/system/deployment.hpp"

/// Several engines on one Redis.
namespace ticktally::test {

/// `engine` starts first, and so is the first owner of the rule `cart`.
struct ThreeEngines : Deployment {
  ThreeEngines() { add_hook("cart")["keys"] = cart_key("{id}"); }

  void join(EngineProcess& other) {
    other.configure(config);
    other.start();
  }

  /// Sets the carts from `first` up to `end`, which fall due `gap_ms` apart.
  void set_carts(int first, int end, std::int64_t gap_ms = 0) {
    const auto due = now_ms() + lead_ms;
    for (int i = first; i < end; ++i) {
      set_key(cart_key(std::to_string(i)), due + (i - first) * gap_ms, "full");
    }
  }

  /// The values that one field has had in all requests, of any rule.
  std::set<std::string> posted(const std::string& field) {
    std::set<std::string> values;
    for (const auto& request : hooks->requests()) {
      values.insert(Json::parse(request.body).at(field).dump());
    }
    return values;
  }

  EngineProcess second;
  EngineProcess third;
};

BOOST_FIXTURE_TEST_SUITE(engines_test, ThreeEngines)

constexpr auto takes_over = "this engine watches";

// ioredis#1609
BOOST_AUTO_TEST_CASE(three_engines_deliver_each_expiry_once) {
  start();
  join(second);
  join(third);
  set_carts(0, 100);
  wait_for_posts("cart", 100);
  set_carts(7, 8);
  wait_for_posts("cart", 101);
  for (auto* one : {&third, &second, &engine}) {
    BOOST_TEST(one->stop() == 0);
  }
  BOOST_TEST(hooks->requests().size() == 101);
  BOOST_TEST(posted("event").size() == 101);
  BOOST_TEST(posted("id").size() == 100);
}

// listmonk#2273
BOOST_AUTO_TEST_CASE(per_second_holds_for_two_engines_together) {
  config["timers"]["cart"]["webhook"]["per_second"] = 10;
  start();
  config["timers"]["cart"]["webhook"]["url"] = hooks->url("/second");
  join(second);
  const auto both_have_sent = [&] {
    return !hooks->requests_to("/cart").empty() && !hooks->requests_to("/second").empty();
  };
  // A start time goes to whoever asks first, so one engine may send a whole burst.
  constexpr int burst = 30;
  for (int first = 0; first < 6 * burst && !both_have_sent(); first += burst) {
    const auto earliest = now_ms() + lead_ms;
    set_carts(first, first + burst);
    const auto requests = hooks->wait_for_requests(static_cast<std::size_t>(first) + burst);
    for (std::int64_t i = first; i < std::ssize(requests); ++i) {
      BOOST_TEST(requests[i].received_ms >= earliest + (i - first - 1) * 100);
    }
  }
  BOOST_TEST(both_have_sent());
}

BOOST_DATA_TEST_CASE(another_engine_takes_over_while_keys_fall_due,
                     boost::unit_test::data::make({SIGTERM, SIGKILL}), signal) {
  start();
  join(second);
  set_carts(0, 40, 25);
  wait_for_figure("cart", "timers", 40);
  wait_for_posts("cart", 5);
  BOOST_TEST(second.logged(takes_over) == 0);
  engine.process().stop(signal);
  wait_for("every cart", [&] { return posted("id").size() == 40; });

  BOOST_TEST(second.stop() == 0);
  BOOST_TEST(posted("event").size() == 40);
  BOOST_TEST(posted("data").size() == 1);
  BOOST_TEST((signal == SIGKILL || hooks->requests().size() == 40));
}

BOOST_AUTO_TEST_CASE(an_owner_frozen_past_its_lease_does_not_act_on_the_events_that_it_wakes_to) {
  start();
  join(second);
  set_carts(0, 20);
  wait_for_figure("cart", "timers", 20);
  engine.process().signal(SIGSTOP);
  wait_for_posts("cart", 20);
  // To the sleeper, these are 20 expiries that nobody has fired, and a deletion.
  redis.call({"SET", cart_key("kept"), "full"});
  redis.call({"DEL", cart_key("kept")});
  body_of(second.put("/v1/timers/cart/kept", R"({"in":"1h","repeat":"weekly"})"));

  engine.process().signal(SIGCONT);
  wait_for("it to step down", [&] { return engine.logged("another engine watches") > 0; });
  set_carts(20, 21);
  wait_for("the last cart", [&] { return posted("id").size() == 21; });
  BOOST_TEST(hooks->requests().size() == 21);
  BOOST_CHECK_EQUAL(get_timer("cart", "kept").at("repeat"), "weekly");
}

BOOST_AUTO_TEST_CASE(three_engines_flush_one_counter_exactly) {
  add_likes(3);
  config["counters"]["likes"]["flush_every"] = "10ms";
  start();
  join(second);
  join(third);
  const std::array all{&engine, &second, &third};
  for (int i = 0; i < 150; ++i) {
    like("1", 2);
    BOOST_REQUIRE(all.at(i % 3)->post("/v1/counters/likes/2").status == 204);
    const auto count = body_of(all.at((i + 1) % 3)->get("/v1/counters/likes/2"));
    BOOST_REQUIRE(count.at("total") == i + 1);
  }
  BOOST_TEST(settled_likes() == Likes({300, 150, 0}));
}

BOOST_AUTO_TEST_CASE(a_rolling_restart_brings_in_a_changed_file_and_drops_nothing) {
  start();
  join(second);
  set_carts(0, 60, 25);
  wait_for_posts("cart", 5);
  config["timers"]["cart"]["webhook"]["url"] = hooks->url("/moved");
  add_hook("trial")["keys"] = "trial:{id}";

  stop();
  start();
  // Only one engine knows the new rule yet.
  set_key("trial:new", now_ms() + lead_ms);
  BOOST_TEST(second.stop() == 0);
  join(second);
  set_carts(60, 61);
  wait_for("every event", [&] { return posted("id").size() == 62; });
  BOOST_TEST(hooks->requests().size() == 62);
  BOOST_TEST(hooks->requests_to("/trial").size() == 1);
  BOOST_CHECK_EQUAL(wait_for_posts("moved", 1).back().at("id"), "60");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ticktally::test
