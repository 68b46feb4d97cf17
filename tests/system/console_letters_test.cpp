// Dead letters in the console.

#include "tests/system/console.hpp"

namespace ticktally::test {

BOOST_FIXTURE_TEST_SUITE(console_letters_test, Console)

BOOST_AUTO_TEST_CASE(a_retry_shows_how_it_ended_in_the_letters_row) {
  add_birthdays();
  config["timers"]["birthday"]["retry"]["attempts"] = 1000;
  start();
  visit("dead");
  see(".letters", "No dead letters");
  kill_mail("team%40example.com", "550 Mailbox is locked");
  see(".letters summary", "Mailbox is locked");
  visit("overview");
  see(".verdict li", "Rule birthday Dead letters: 1");
  click(".verdict a");

  smtp->refuse_next("552 Mailbox is full");
  press("Retry team@example.com");
  see("summary .badge", "dead again");
  see("summary", "Mailbox is full");

  smtp->refuse_all("451 Greylisted");
  press("Retry team@example.com");
  see("summary", "Greylisted");
  see("summary .badge", "waiting");
  smtp->accept_all();
  see("summary .badge", "delivered");
  BOOST_TEST(smtp->mails().size() == 1);
  BOOST_TEST(!has(command("Retry")));
  click(keyed("Refresh"));
  see(".letters", "No dead letters");
}

BOOST_AUTO_TEST_CASE(a_retry_is_followed_without_a_history_too) {
  add_hook("hook")["history"] = false;
  config["timers"]["hook"]["retry"]["attempts"] = 1;
  start();
  hooks->answer_next({.status = 500}, 2);
  put_timer("hook", "7", at_once);
  visit("dead");
  for (const auto* fate : {"dead again", "left the queue"}) {
    press("Retry 7");
    see("summary .badge", fate);
  }
  BOOST_TEST(hooks->requests().size() == 3);
}

BOOST_AUTO_TEST_CASE(letters_are_searched_and_grouped_and_a_group_or_a_selection_is_settled) {
  add_birthdays();
  start();
  for (const auto* name : {"ada", "bob", "cy"}) {
    kill_mail(fmt::format("{}%40example.com", name),
              fmt::format("550 5.1.1 <{0}@example.com>: no such user (4F2A77{0})", name));
  }
  kill_mail("dee%40example.com", "552 Mailbox is full");
  kill_mail("eve%40example.com", "552 Mailbox is full");
  visit("dead");
  see_all(".groups a strong", "5|3|2");

  search(" BOB@ ");
  see_all("tbody a", "bob@example.com");
  search("is FULL");
  see_all("tbody a", "dee@example.com|eve@example.com");
  search("");
  click(".groups a:nth-of-type(3)");
  press("Retry these 2");
  confirm();
  see(".tally", "2 letters: 2 delivered");

  click(keyed("") + "[aria-current=false]");
  click("[aria-label='Select ada@example.com']");
  click("[aria-label='Select cy@example.com']");
  press("Drop 2 selected");
  confirm();
  see(".tally", "5 letters: 2 delivered, 2 dropped");
  BOOST_TEST(texts(".groups a strong") == "1|1|0");
  BOOST_TEST(all_pages("/v1/dead?name=birthday", "letters").at(0).at("id") == "bob@example.com");
  BOOST_TEST(smtp->mails().size() == 2);
}

BOOST_AUTO_TEST_CASE(two_clicks_retry_401_letters_and_pass_over_a_cancelled_one) {
  add_hook("hook")["retry"]["attempts"] = 1;
  config["timers"]["hook"]["stale_after"] = "1m";
  start();
  put_timers("hook", 401, {{"at", utc_text(now_ms() - hour_ms)}});
  wait_for_figure("hook", "dead", 401);
  engine.del("/v1/timers/hook/7");
  hooks->answer_next({.status = 500});

  visit("dead");
  see_all(".groups a strong", "401|401");
  press("Retry all 401");
  confirm();
  see("#notice", "Retried 400 letters. Passed over: 1.");
  see(".tally", "401 letters: 1 dead again, 399 delivered");
  BOOST_TEST(engine.figure("hook", "dead") == 2);

  visit("dead?id=7");
  see("summary .badge", "cancelled");
  press("Retry 7");
  see("dialog[open]", "Its timer was cancelled");
  confirm();
  see("summary .badge", "delivered");
}

BOOST_AUTO_TEST_CASE(a_parked_amount_is_in_the_row_and_a_retry_says_which_were_stored) {
  add_likes(1, Dialect::sqlite);
  start();
  like("8", 1234);
  like("9", 5);
  wait_for("the likes to be parked", [&] { return like_letters().size() == 2; });
  visit("dead");
  see_all(".groups a strong", "2|2");
  search("8");
  see_all("[data-title=Holds]", "1,234");
  press("Retry 8");
  see("#notice", "failed");
  see("summary .badge", "still parked");

  database->query("INSERT INTO v5_like_num (id) VALUES (8)");
  search("");
  press("Retry all 2");
  confirm();
  see("#notice", "Still parked: 1");
  see(".tally", "1 still parked, 1 stored");
  BOOST_TEST(count_of("8").at("stored") == 1234);

  press("Drop 9");
  confirm();
  see(".tally", "1 dropped, 1 stored");
  BOOST_TEST(like_letters().empty());
}

BOOST_AUTO_TEST_CASE(
    a_letter_that_may_have_been_counted_is_retried_only_alone_and_after_a_warning) {
  add_likes(1, Dialect::sqlite);
  start();
  like("8", 3);
  wait_for("the like to be parked", [&] { return like_letters().size() == 1; });
  database->query("UPDATE ticktally_dead SET outside_totals = true");
  database->query("INSERT INTO v5_like_num (id) VALUES (8)");
  visit("dead");
  see("summary .badge", "may have been counted");
  press("Retry all 1");
  confirm();
  see("#notice", "Retried 0 letters. Passed over: 1.");
  BOOST_TEST(count_of("8").at("stored") == 0);

  press("Retry 8");
  see("dialog[open]", "rollback of Redis");
  confirm();
  see("summary .badge", "stored");
  BOOST_TEST(count_of("8").at("stored") == 3);
}

BOOST_AUTO_TEST_CASE(past_the_bound_the_list_says_so_and_drop_all_still_takes_all) {
  add_likes(1, Dialect::sqlite);
  start();
  RedisCommand fields{"HSET", likes_hash};
  for (int id = 1001; id <= 6100; ++id) {
    fields.insert(fields.end(), {fmt::format("user_{}", id), "1"});
  }
  redis.call(fields);
  wait_for("the likes to be parked",
           [&] { return engine.status().at("counters").at("likes").at("dead") == 5100; });
  visit("dead");
  see(".letters .callout", "Only 5,000 letters of likes were read");
  click(".pager " + keyed("Next"));
  see(".pager " + keyed("Previous") + "[aria-disabled=false]");
  press("Drop all 5,100");
  confirm();
  see("#notice", "Dropped 5,100 letters");
  BOOST_TEST(like_letters().empty());
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ticktally::test
