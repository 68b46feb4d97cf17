#include <fmt/core.h>

#include <boost/test/unit_test.hpp>
#include <future>
#include <map>
#include <set>

#include "tests/system/deployment.hpp"

namespace ticktally::test {
namespace {

/// The rule `cart` watches keys and `plain` does not. Both write to the cart stream.
struct TwoRules : Deployment {
  using Counts = std::map<std::string, int>;

  TwoRules() {
    add_carts();
    add_stream("plain");
  }

  /// Lets all that is due be delivered, stops the engine, and counts the events of each `RULE/ID`.
  Counts final_counts() {
    const auto before = redis.call({"XLEN", cart_stream}).integer;
    for (const auto& rule : rules) {
      put_timer(rule, "marker", {{"in", "1s"}});
    }
    Counts counts;
    wait_for_carts(before + 2);
    wait_for("the markers", [&] {
      counts.clear();
      for (const auto& entry : read_stream(redis, cart_stream)) {
        ++counts[entry.rule + "/" + entry.id];
      }
      return counts.erase("cart/marker") + counts.erase("plain/marker") == 2;
    });
    stop();
    return counts;
  }

  const std::vector<std::string> rules{"cart", "plain"};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(timer_routes_test, TwoRules)

/// Today's date 28 years ago, which keeps a leap day, in a zone where it is now about noon.
Json born_today() {
  const auto now = utc_text(now_ms());
  return {{"date", std::to_string(std::stoi(now) - 28) + now.substr(4, 6)},
          {"zone", fmt::format("Etc/GMT{:+}", std::stoi(now.substr(11)) - 12)}};
}

BOOST_AUTO_TEST_CASE(puts_that_race_the_due_time_neither_double_a_timer_nor_leave_its_old_key) {
  start();
  Counts expected;
  for (int i = 0; i < 10; ++i) {
    const auto again = "again" + std::to_string(i);
    const auto due = now_ms() + 60;
    do {
      put_timer("cart", again, {{"at", utc_text(due)}});
    } while (now_ms() < due + 10);
    const auto sooner = "sooner" + std::to_string(i);
    put_timer("cart", sooner, {{"in", "1h"}});
    put_timer("cart", sooner, {{"in", "0ms"}});
    expected["cart/" + again] = expected["cart/" + sooner] = 1;
  }
  BOOST_TEST((final_counts() == expected));
  BOOST_TEST(redis.call({"KEYS", cart_key("*")}).elements.empty());
}

BOOST_AUTO_TEST_CASE(a_timer_is_put_read_replaced_fired_and_deleted) {
  start();
  for (const auto& rule : rules) {
    const auto before = now_ms();
    const auto set = put_timer(rule, "7", {{"in", "1h"}, {"data", {{"n", 1}}}});
    BOOST_TEST(set.at("rule") == rule);
    BOOST_TEST(due_of(set) >= before + hour_ms);
    BOOST_TEST(due_of(set) <= now_ms() + hour_ms);
    BOOST_CHECK_EQUAL(get_timer(rule, "7"), set);
    put_timer(rule, "7", {{"in", "200ms"}, {"data", {{"n", 2}}}});

    const auto path = "/v1/timers/" + rule + "/8";
    put_timer(rule, "8", {{"in", "1h"}});
    BOOST_TEST(engine.del(path).status == 204);
    BOOST_TEST(engine.del(path).status == 404);
    BOOST_TEST(engine.get(path).status == 404);
  }
  for (const auto& entry : wait_for_carts(2)) {
    BOOST_TEST(entry.data == R"({"n":2})");
    BOOST_TEST(entry.added_ms >= entry.due_ms);
  }
  BOOST_TEST(engine.get("/v1/timers/plain/7").status == 404);
  BOOST_CHECK_EQUAL(Json(final_counts()), Json({{"cart/7", 1}, {"plain/7", 1}}));
}

BOOST_AUTO_TEST_CASE(a_bad_request_names_its_fault_and_leaves_the_timer_as_it_was) {
  start();
  const auto kept = put_timer("plain", "7", {{"in", "1h"}});
  const std::map<std::string, std::string> faults{
      {"{", "JSON"},
      {"[]", "object"},
      {"{}", "one of"},
      {R"({"in":"1h","date":"1990-03-14"})", "one of"},
      {R"({"in":60})", "in: "},
      {R"({"at":"2030-01-01T09:00:00"})", "at: "},
      {R"({"date":"1990-02-30"})", "date: "},
      {R"({"in":"1h","zone":"Nowhere"})", "zone: "},
      {R"({"in":"1h","repeat":"often"})", "repeat: "},
      {R"({"in":"1h","untill":"2030-01-01T09:00:00Z"})", "untill"},
      {R"({"in":"1h","until":"2020-01-01T09:00:00Z"})", "occurrence"}};
  for (const auto& [body, fault] : faults) {
    const auto answer = engine.put("/v1/timers/plain/7", body);
    BOOST_TEST(answer.status == 400, body << " gave " << answer.status);
    BOOST_TEST(answer.body.find(fault) != std::string::npos, body << " gave " << answer.body);
  }
  const Json large{{"in", "1h"}, {"data", std::string(300'000, 'x')}};
  BOOST_TEST(engine.put("/v1/timers/plain/7", large.dump()).status == 413);
  BOOST_TEST(engine.put("/v1/timers/plain/" + std::string(513, 'x'), R"({"in":"1h"})").status ==
             400);
  BOOST_TEST(engine.put("/v1/timers/basket/7", R"({"in":"1h"})").status == 404);
  BOOST_TEST(engine.post("/v1/timers/plain", R"([{"id":"8","in":"1h"},{"id":"9"}])").status == 400);
  for (const std::string query : {"limit=0", "limit=1001", "limit=x", "cursor=nonsense"}) {
    BOOST_TEST(engine.get("/v1/timers/plain?" + query).status == 400, query);
  }
  BOOST_CHECK_EQUAL(get_timer("plain", "7"), kept);
  BOOST_TEST(engine.figure("plain", "timers") == 1);
}

BOOST_AUTO_TEST_CASE(an_id_is_any_bytes) {
  const std::map<std::string, std::string> ids{{"a%2Fb%20c+d", "a/b c+d"},
                                               {"%00%0D%0A", std::string{"\0\r\n", 3}},
                                               {"%FF%FE", "\xff\xfe"},
                                               {"%7Bx%7D*%25", "{x}*%"},
                                               {std::string(512, 'x'), std::string(512, 'x')}};
  start();
  TwoRules::Counts expected;
  for (const auto& [encoded, id] : ids) {
    put_timer("cart", encoded, {{"in", "1h"}});
    BOOST_TEST(expiry_of(cart_key(id)) == due_of(get_timer("cart", encoded)));
    put_timer("cart", encoded, {{"in", "100ms"}});
    expected["cart/" + id] = 1;
  }
  BOOST_TEST((final_counts() == expected));
}

BOOST_AUTO_TEST_CASE(pages_show_each_timer_once_soonest_first_through_equal_due_times) {
  constexpr int count = 600;
  start();
  const auto first = now_ms() + hour_ms;
  auto timers = Json::array();
  for (int i = 0; i < count; ++i) {
    timers.push_back({{"id", fmt::format("é &{}", i)}, {"at", utc_text(first + i % 3)}});
  }
  BOOST_TEST(body_of(engine.post("/v1/timers/plain", timers.dump())).at("set") == count);
  BOOST_TEST(body_of(engine.get("/v1/timers/plain")).at("timers").size() == 100);

  std::set<std::string> seen;
  std::int64_t latest = 0;
  const std::string path = "/v1/timers/plain?limit=7";
  for (auto page = body_of(engine.get(path));;
       page = body_of(engine.get(path + "&cursor=" + page.at("next").get<std::string>()))) {
    for (const auto& timer : page.at("timers")) {
      BOOST_REQUIRE(seen.insert(timer.at("id").get<std::string>()).second);
      BOOST_TEST(due_of(timer) >= std::exchange(latest, due_of(timer)));
    }
    if (page.at("next").is_null()) {
      break;
    }
  }
  BOOST_TEST(seen.size() == count);
}

BOOST_AUTO_TEST_CASE(a_watched_rules_timer_and_its_key_go_together) {
  start();
  const auto set = put_timer("cart", "deleted", {{"in", "1h"}, {"data", {{"n", 2}}}});
  BOOST_TEST(expiry_of(cart_key("deleted")) == due_of(set));
  BOOST_TEST(redis.call({"GET", cart_key("deleted")}).text == R"({"n":2})");
  redis.call({"DEL", cart_key("deleted")});
  wait_for_figure("cart", "timers", 0);

  const auto due = now_ms() + 2 * lead_ms;
  set_key(cart_key("moved"), due);
  set_key(cart_key("cancelled"), due);
  wait_for_figure("cart", "timers", 2);
  put_timer("cart", "moved", {{"at", utc_text(due + 300)}, {"data", "new"}});
  BOOST_TEST(expiry_of(cart_key("moved")) == due + 300);
  BOOST_TEST(engine.del("/v1/timers/cart/cancelled").status == 204);
  BOOST_TEST(expiry_of(cart_key("cancelled")) == -2);

  const auto entry = wait_for_carts(1).front();
  BOOST_TEST(entry.due_ms == due + 300);
  BOOST_TEST(entry.data == R"("new")");
  BOOST_CHECK_EQUAL(Json(final_counts()), Json({{"cart/moved", 1}}));
}

BOOST_AUTO_TEST_CASE(todays_date_fires_once_however_often_it_is_set) {
  start();
  const auto set_all = [&, born = born_today(),
                        today = utc_text(now_ms()).substr(0, 10)](int data) {
    for (const auto& rule : rules) {
      auto body = born;
      body.update({{"repeat", "yearly"}, {"data", data}});
      put_timer(rule, "yearly", body);
      put_timer(rule, "once", {{"date", today}, {"zone", born.at("zone")}, {"data", data}});
    }
  };
  set_all(0);
  set_all(1);
  wait_for_carts(4);
  set_all(2);
  for (const auto& rule : rules) {
    BOOST_TEST(due_of(get_timer(rule, "yearly")) > now_ms() + 360 * 24 * hour_ms);
    BOOST_TEST(get_timer(rule, "yearly").at("data") == 2);
    BOOST_TEST(engine.del("/v1/timers/" + rule + "/yearly").status == 204);
    engine.del("/v1/timers/" + rule + "/once");
  }
  set_all(3);
  BOOST_CHECK_EQUAL(
      Json(final_counts()),
      Json({{"cart/once", 1}, {"cart/yearly", 1}, {"plain/once", 1}, {"plain/yearly", 1}}));
}

BOOST_AUTO_TEST_CASE(after_the_due_time_only_a_cancel_without_keep_due_erases_the_occurrence) {
  engine.configure(config);
  for (const auto& rule : rules) {
    for (const std::string id : {"moved", "cancelled", "erased"}) {
      const auto due =
          due_of(command_json({"timer", "set", rule, id, "--in", "50ms", "--data", "1"}));
      wait_for("the due time", [&] { return now_ms() > due; });
    }
    command_json({"timer", "set", rule, "moved", "--in", "1h", "--data", "2"});
    command_json({"timer", "cancel", rule, "cancelled", "--keep-due"});
    command_json({"timer", "cancel", rule, "erased"});
  }
  start();
  for (const auto& entry : wait_for_carts(4)) {
    BOOST_TEST(entry.data == "1");
  }
  for (const auto& rule : rules) {
    BOOST_TEST(get_timer(rule, "moved").at("data") == 2);
  }
  BOOST_CHECK_EQUAL(
      Json(final_counts()),
      Json({{"cart/moved", 1}, {"cart/cancelled", 1}, {"plain/moved", 1}, {"plain/cancelled", 1}}));
}

BOOST_AUTO_TEST_CASE(a_series_runs_from_from_to_until_and_ends) {
  for (const auto& rule : rules) {
    config["timers"][rule]["catch_up"] = "all";
  }
  start();
  const auto first = now_ms();
  for (const auto& rule : rules) {
    const auto set = put_timer(rule, "7",
                               {{"at", utc_text(first)},
                                {"repeat", "300ms"},
                                {"from", utc_text(first + 400)},
                                {"until", utc_text(first + 1200)}});
    BOOST_TEST(due_of(set) == first + 600);
  }
  wait_for_figure("plain", "timers", 0);
  wait_for_figure("cart", "timers", 0);
  BOOST_TEST(expiry_of(cart_key("7")) == -2);
  BOOST_CHECK_EQUAL(Json(final_counts()), Json({{"cart/7", 3}, {"plain/7", 3}}));
}

BOOST_AUTO_TEST_CASE(a_mail_knows_the_years_since_the_date) {
  add_birthdays();
  config["timers"]["birthday"]["mail"]["subject"] = "{{years}} years";
  start();
  const auto body = born_today();
  put_timer("birthday", "support@example.com", body);
  BOOST_TEST(smtp->wait_for_mails(1).front().subject == "28 years");
  wait_for_rearm(birthday_key("support@example.com"), now_ms());
  BOOST_TEST(get_timer("birthday", "support@example.com").at("date") == body.at("date"));
}

BOOST_AUTO_TEST_CASE(sets_that_share_their_writes_each_get_their_own_answer) {
  constexpr int clients = 8;
  constexpr int ids = 20;
  start();
  const auto set_all = [&](int client) {
    const auto at = fmt::format("2130-01-0{}T00:00:00Z", client + 1);
    int right = 0;
    for (int id = 0; id < ids; ++id) {
      const auto path = fmt::format("/v1/timers/plain/{}", (id + client / 2) % ids);
      const auto answer = engine.put(path, Json{{"at", at}, {"data", at}}.dump());
      right += answer.status == 200 && Json::parse(answer.body).at("due") == at ? 1 : 0;
    }
    return right;
  };
  std::vector<std::future<int>> answers;
  for (int client = 0; client < clients; ++client) {
    answers.push_back(std::async(std::launch::async, set_all, client));
  }
  for (auto& right : answers) {
    BOOST_TEST(right.get() == ids);
  }
  BOOST_TEST(engine.figure("plain", "timers") == ids);
  for (int id = 0; id < ids; ++id) {
    const auto timer = get_timer("plain", std::to_string(id));
    BOOST_TEST(timer.at("due") == timer.at("data"));
  }
}

BOOST_FIXTURE_TEST_CASE(keep_data_moves_a_timer_and_its_key_stays_a_hash, Deployment) {
  add_stream("session")["keys"] = "session:{id}";
  add_stream("uncopied").update({{"keys", "uncopied:{id}"}, {"keep_value", false}});
  start();
  for (const auto* key : {"session:7", "uncopied:7"}) {
    redis.call({"HSET", key, "user", "42"});
    redis.call({"EXPIRE", key, "3600"});
  }
  wait_for_figure("session", "timers", 1);
  wait_for_figure("uncopied", "timers", 1);

  const auto moved = command_json({"timer", "set", "session", "7", "--in", "30d", "--keep-data"});
  BOOST_TEST(moved.at("data").at("user") == "42");
  BOOST_TEST(expiry_of("session:7") == due_of(moved));
  BOOST_TEST(redis.call({"HGET", "session:7", "user"}).text == "42");

  const auto move = [&](const std::string& timer, const std::string& body) {
    return engine.put("/v1/timers/" + timer + "?keep_data=true", body).status;
  };
  BOOST_TEST(move("session/8", R"({"in":"1h"})") == 404);
  BOOST_TEST(move("session/7", R"({"in":"1h","data":1})") == 400);
  BOOST_TEST(move("uncopied/7", R"({"in":"1h"})") == 409);
  redis.call({"SET", "session:large", std::string(300'000, 'x'), "EX", "3600"});
  wait_for_figure("session", "timers", 2);
  BOOST_TEST(move("session/large", R"({"in":"1h"})") == 409);
  BOOST_TEST(redis.call({"STRLEN", "session:large"}).integer == 300'000);
  BOOST_TEST(redis.call({"HGET", "uncopied:7", "user"}).text == "42");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ticktally::test
