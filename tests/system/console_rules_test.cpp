// The console's lists and commands for a whole rule, and for the engine.

#include "tests/system/console.hpp"

namespace ticktally::test {

BOOST_FIXTURE_TEST_SUITE(console_rules_test, Console)

BOOST_AUTO_TEST_CASE(the_next_week_lists_only_who_is_due_in_it) {
  start();
  for (const auto* wait : {"8d", "6d", "1h"}) {
    put_timer("trial", wait, {{"in", wait}});
  }
  visit("timers");
  see_all("tbody a", "1h|6d|8d");
  click(keyed("Next 7 days"));
  see_all("tbody a", "1h|6d");
}

BOOST_AUTO_TEST_CASE(enter_twice_on_pause_stays_paused_and_resume_delivers) {
  start();
  visit("timers");
  see(command("Pause trial"));
  browser.type(command("Pause trial"), Browser::enter);
  see(command("Resume trial"));
  browser.press(Browser::enter);
  put_timer("trial", "7", at_once);
  see(keyed("Queued") + " dd", "1");
  see(":focus", "Pause");

  visit("overview");
  see(".verdict li", "Rule trial It is paused");
  BOOST_TEST(redis.call({"XLEN", cart_stream}).integer == 0);
  click(".verdict a");
  press("Resume trial");
  BOOST_TEST(wait_for_carts(1).size() == 1);
}

BOOST_AUTO_TEST_CASE(a_queue_is_listed_and_emptied_and_the_history_shows_it) {
  add_hook("hook");
  start();
  put_timer("hook", "sent", at_once);
  wait_for("the record", [&] { return !history_of("hook", "sent").at("past").empty(); });
  BOOST_TEST(engine.post("/v1/rules/hook/pause").status == 204);
  put_timers("hook", 3, at_once);
  put_timer("hook", "later", {{"in", "1h"}});
  wait_for_figure("hook", "queued", 3);

  visit("timers?name=hook&list=queue");
  see("tbody tr:nth-child(3)", "the rule is paused");
  press("Empty the queue");
  see("dialog", "3 now");
  confirm();
  see("#notice", "Deliveries withdrawn: 3");
  see(".list", "The queue is empty");
  BOOST_TEST(engine.figure("hook", "timers") == 1);

  click(keyed("History"));
  see_all("tbody .badge", "cancelled|cancelled|cancelled|delivered");
  click(keyed("delivered"));
  see_all("tbody a", "sent");
}

BOOST_AUTO_TEST_CASE(a_sources_last_run_is_shown_and_it_is_run_now_and_past_its_guard) {
  use_database(Dialect::sqlite);
  database->query("DROP TABLE IF EXISTS trials");
  database->query("CREATE TABLE trials (id integer, at text)");
  config["timers"]["trial"]["source"] = {{"query", "SELECT id, at FROM trials"}, {"every", "1h"}};
  start();
  visit("timers");
  see(".source", "0 set, 0 cancelled, 0 bad");

  database->query(
      "WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < 120) "
      "INSERT INTO trials SELECT id, '2090-01-01T00:00:00Z' FROM n");
  press("Run now");
  see(".source", "120 set");

  database->query("DELETE FROM trials");
  press("Run now");
  see("#notice", "over max_cancel");
  press("Run past max_cancel");
  confirm();
  see(".source", "120 cancelled");

  database->query("DROP TABLE trials");
  press("Run now");
  see(".source " + keyed("Result"), "no such table");
}

BOOST_AUTO_TEST_CASE(a_reload_says_what_changed_or_why_it_was_refused) {
  start();
  visit("actors");
  add_stream("second")["repeat"] = "sometimes";
  engine.configure(config);
  press("Reload");
  confirm();
  see("#notice .bad", "timers.second.repeat");
  see(".callout", "The engine");

  add_stream("second");
  engine.configure(config);
  press("Reload");
  confirm();
  see("#notice .good", "added timers.second");
  see(keyed("timers.second.sweeper"));
}

BOOST_AUTO_TEST_CASE(a_restart_raises_the_count_of_an_actor_and_of_the_root) {
  start();
  visit("actors");
  for (const std::string name : {"timers.trial.sweeper", "root"}) {
    see(keyed(name) + " [data-title=Restarts]", "0");
    press("Restart " + name);
    confirm();
    see(keyed(name) + " [data-title=Restarts]", "1");
    see(keyed(name) + " [data-title=State]", "running");
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ticktally::test
