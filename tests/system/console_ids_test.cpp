// Finding an id in the console, its page, and the commands on its timer.

#include <array>

#include "tests/system/console.hpp"

namespace ticktally::test {

BOOST_FIXTURE_TEST_SUITE(console_ids_test, Console)

BOOST_AUTO_TEST_CASE(part_of_an_address_finds_it_in_any_case_with_spaces_and_in_all_rules) {
  add_birthdays();
  add_hook("welcome");
  start();
  set_trials({"Ada.Byron@example.com", "bob@example.com"});
  put_timer("birthday", "Ada.Byron%40example.com", {{"in", "1h"}});
  put_timer("birthday", "lord.byron%40example.org", {{"in", "1h"}});
  put_timer("welcome", "ended.byron%40example.com", at_once);
  wait_for("the record",
           [&] { return !history_of("welcome", "ended.byron%40example.com").at("past").empty(); });

  visit("overview");
  find("  BYRON @ex ");
  see_all(".found tbody a", "Ada.Byron@example.com|ended.byron@example.com|lord.byron@example.org");
  BOOST_TEST(texts(keyed("Ada.Byron@example.com") + " strong") == "birthday|trial");
  see(keyed("ended.byron@example.com"), "welcome delivered");
  click(".found tbody a");
  see_all(".account h2 a", "Rule birthday|Rule trial");

  find("nobody");
  see(".found", "No id contains that");
  visit("timers?id=byron");
  see("main", "Not found");
}

BOOST_AUTO_TEST_CASE(a_search_says_when_it_lists_only_a_part) {
  start();
  put_timers("trial", 60, {{"in", "1h"}}, "@example.com");
  visit("find?q=example");
  see(".found h2", "50 ids");
  see(".found .callout", "Rule trial has over 50 such ids");
}

BOOST_AUTO_TEST_CASE(past_the_newest_records_only_a_whole_id_is_found_and_the_page_says_so) {
  config["timers"]["trial"]["history"] = {{"keep", "1d"}};
  start();
  put_timer("trial", "old%40example.com", at_once);
  wait_for("the record",
           [&] { return !history_of("trial", "old%40example.com").at("past").empty(); });
  put_timers("trial", 5000, {{"in", "10ms"}});
  wait_for_carts(5001);
  visit("find?q=old");
  see(".found .callout", "Only 5,000 records of trial");
  see(".found .empty", "None in what was searched");
  find("OLD@example.com");
  see(".found tbody", "trial delivered");
}

BOOST_AUTO_TEST_CASE(a_page_has_each_action_in_the_timers_zone_and_sends_the_chosen_one) {
  add_birthdays();
  const auto mail = [](const char* subject) {
    return Json{{"to", "{{id}}"}, {"subject", subject}, {"text", "Hello"}};
  };
  config["timers"]["birthday"] = {{"repeat", "yearly"},
                                  {"time", "09:00"},
                                  {"actions",
                                   {{"remind", {{"offset", "-3d"}, {"mail", mail("Soon")}}},
                                    {"greet", {{"mail", mail("Today")}}}}}};
  start();
  const auto timer =
      put_timer("birthday", "ada%40example.com",
                {{"date", "1990-03-14"}, {"zone", "Asia/Tokyo"}, {"from", "2090-01-01T00:00:00Z"}});
  visit("timers?id=ada%40example.com");
  see("tr" + keyed("remind"), "11 Mar 2090, 09:00 Asia/Tokyo");
  see("tr" + keyed("greet"), "14 Mar 2090, 09:00 Asia/Tokyo");
  see(keyed("Repeat"), "yearly");
  see(".preview " + keyed("Subject"), "Soon");
  click(".preview " + keyed("greet"));
  see(".preview " + keyed("Subject"), "Today");

  press("Send now remind");
  confirm();
  see(keyed("History") + " tbody", "delivered");
  BOOST_REQUIRE(smtp->mails().size() == 1);
  BOOST_TEST(smtp->mails().front().subject == "Soon");
  BOOST_TEST(get_timer("birthday", "ada%40example.com").at("due") == timer.at("due"));
}

BOOST_AUTO_TEST_CASE(a_page_has_what_waits_what_was_sent_and_the_dead_letters) {
  add_birthdays();
  config["timers"]["birthday"]["retry"] = {{"first", "1h"}, {"max", "1h"}};
  start();
  kill_mail("ada%40example.com", "550 Mailbox is locked");
  visit("timers?id=ada%40example.com");
  see(keyed("Dead letters"), "Mailbox is locked");
  press("Retry ada@example.com");
  see(keyed("History") + " tbody tr", "to ada@example.com: 250");

  smtp->refuse_next("451 Greylisted");
  press("Send now");
  confirm();
  see(keyed("Waiting") + " tbody", "Greylisted");
  see_all(keyed("History") + " .badge", "failed|delivered|dead");
  BOOST_TEST(!has(keyed("Dead letters")));

  press("Cancel ada");
  confirm();
  see("#notice", "Deliveries withdrawn: 1");
  see(keyed("History") + " .badge", "cancelled");
  BOOST_TEST(engine.figure("birthday", "queued") == 0);
}

BOOST_AUTO_TEST_CASE(a_timer_is_added_and_a_mistake_keeps_what_was_typed) {
  start();
  set_trials({"taken"});
  visit("timers");
  press("Add a timer");
  confirm({{"id", "taken"}, {"when", "tomorrow"}, {"zone", "Europe/Berlin"}, {"data", "{a"}});
  const std::vector<std::array<std::string, 3>> corrections{
      {"Write a date", "when", "2020-07-01 09:00"},
      {"has passed", "when", "2090-03-26 02:30"},
      {"never show that time", "when", "2090-07-01 09:00"},
      {"not JSON", "data", R"({"plan": "gold"})"},
      {"has a timer already", "id", " new "}};
  for (const auto& [refusal, field, text] : corrections) {
    see("dialog[open] [role=alert]", refusal);
    confirm({{field, text}});
  }
  see("h1", "new");
  see(".account", "1 Jul 2090, 09:00 Europe/Berlin");
  const auto timer = get_timer("trial", "new");
  BOOST_TEST(due_of(timer) == parse_utc("2090-07-01T07:00:00Z"));
  BOOST_TEST(timer.at("data") == Json({{"plan", "gold"}}));
  BOOST_TEST(!get_timer("trial", "taken").contains("zone"));
}

BOOST_AUTO_TEST_CASE(a_move_changes_the_time_and_keeps_all_else) {
  start();
  auto timer = body_of(engine.put("/v1/timers/trial/7", R"({
    "at": "2090-01-10T09:00:00Z", "zone": "Asia/Tokyo", "repeat": "weekly",
    "until": "2095-01-01T00:00:00Z", "data": {"account": 9007199254740993}})"));
  visit("timers?id=7");
  press("Move 7");
  BOOST_TEST(value_of(element("[name=when]") + ".value") == "2090-01-10 18:00");
  confirm({{"repeat", "fortnightly"}});
  see("dialog[open] [role=alert]", "repeat");
  confirm({{"when", "2090-02-01 09:00"}, {"repeat", "weekly"}});
  see(".account", "1 Feb 2090, 09:00 Asia/Tokyo");

  const auto moved = get_timer("trial", "7");
  BOOST_TEST(due_of(moved) == parse_utc("2090-02-01T00:00:00Z"));
  timer["due"] = timer["at"] = moved.at("due");
  BOOST_TEST(moved == timer);
}

BOOST_AUTO_TEST_CASE(a_move_leaves_a_watched_hash_as_it_is) {
  add_carts();
  start();
  redis.call({"HSET", cart_key("7"), "items", "3"});
  redis.call({"EXPIRE", cart_key("7"), "3600"});
  visit("timers?id=7");
  press("Move 7");
  confirm({{"when", "2090-02-01 09:00"}});
  see(".account", "1 Feb 2090, 09:00 UTC");
  BOOST_TEST(expiry_of(cart_key("7")) == parse_utc("2090-02-01T09:00:00Z"));
  BOOST_TEST(redis.call({"HGET", cart_key("7"), "items"}).text == "3");
}

BOOST_AUTO_TEST_CASE(a_move_that_would_lose_the_keys_value_is_refused_in_the_form) {
  add_carts();
  config["timers"]["cart"]["keep_value"] = false;
  start();
  redis.call({"SET", cart_key("7"), "three items", "EX", "3600"});
  const auto expiry = expiry_of(cart_key("7"));
  visit("timers?id=7");
  press("Move 7");
  confirm({{"when", "2090-02-01 09:00"}});
  see("dialog[open] [role=alert]", "give the key a new TTL");
  BOOST_TEST(expiry_of(cart_key("7")) == expiry);
  BOOST_TEST(redis.call({"GET", cart_key("7")}).text == "three items");
}

BOOST_AUTO_TEST_CASE(cancel_asks_first_and_takes_only_the_timer_with_that_id) {
  const std::string tangled = "a/../b?c#d%2F e";
  start();
  set_trials({"b", "..", tangled});
  visit("timers?id=..");
  see("main", "Use the ticktally command");
  BOOST_TEST(!has("main button"));

  visit("timers?id=b");
  press("Cancel b");
  browser.press(Browser::escape);
  find(tangled);
  click(".found tbody a");
  press("Cancel a/");
  confirm();
  see("#notice", "Cancelled");
  BOOST_TEST(engine.figure("trial", "timers") == 2);
  BOOST_TEST(get_timer("trial", "b").at("id") == "b");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ticktally::test
