// The console's verdict and figures while something is wrong.

#include <boost/test/data/test_case.hpp>

#include "tests/support/tcp_proxy.hpp"
#include "tests/system/console.hpp"

namespace ticktally::test {

BOOST_FIXTURE_TEST_SUITE(console_verdict_test, Console)

namespace {

/// Starts with the likes on a database that is reached by `url`, and one dead letter there.
void start_with_parked_like(Console& console, const std::string& url) {
  console.config["database"]["url"] = url;
  console.start();
  console.like("9", 7);
  console.visit("overview");
  console.see(".verdict", "Dead letters: 1");
}

void expect_unknown_letters(Console& console) {
  console.see(Console::keyed("likes") + " [data-title='Dead letters']", "unknown");
  BOOST_TEST(console.texts("#bar nav .badge") == "?");
  BOOST_TEST(!console.has(".verdict.good, #bar .badge.good, [data-key=likes] .badge.good"));
}

}  // namespace

BOOST_AUTO_TEST_CASE(a_mail_server_that_greylists_every_mail_is_a_failure_with_its_words) {
  add_birthdays();
  config["timers"]["birthday"]["retry"]["attempts"] = 1000;
  start();
  visit("overview");
  see(".verdict", "All is well");

  smtp->refuse_all("451 4.7.1 Greylisted, come back later");
  put_timer("birthday", "team%40example.com", at_once);
  see(".verdict h1", "Something is wrong");
  see(".verdict li", "Greylisted, come back later");
  see(keyed("birthday") + " .badge", "failing");
  BOOST_TEST(value_of("document.title") == "(1) Overview · ticktally");

  click(".verdict a");
  see(".list tbody", "team@example.com");
  see(".list tbody", "Greylisted");
  smtp->accept_all();
  see(".list", "The queue is empty");
  visit("overview");
  see(".verdict", "All is well");
}

BOOST_AUTO_TEST_CASE(a_mail_server_that_hangs_is_a_failure) {
  add_birthdays();
  TcpProxy proxy{smtp->port()};
  config["mail"]["url"] = fmt::format("smtp://127.0.0.1:{}", proxy.port());
  proxy.fail(TcpProxy::Fault::hold);
  start();
  put_timer("birthday", "team%40example.com", at_once);
  visit("timers?id=team%40example.com");
  see(keyed("Waiting") + " tbody");
  see(".callout.bad", "The mail server");
  visit("overview");
  see(".verdict h1", "Something is wrong");
  BOOST_TEST(!has(keyed("birthday") + " .badge.good"));
}

BOOST_DATA_TEST_CASE(a_stopped_database_is_a_failure_and_its_letters_are_unknown, dialects) {
  add_likes(1, sample);
  start_with_parked_like(*this, database->url());
  database->stop();
  like("1", 1);
  see(".verdict h1", "Something is wrong");
  see(".verdict", "The database");
  expect_unknown_letters(*this);
  visit("dead");
  see(".letters .callout", "The letters of likes are unknown");
  BOOST_TEST(!has_text(texts(".letters"), "No dead letters"));

  database->start();
  see(".letters tbody", "Counter likes");
}

// A locked file, above, is all that can freeze SQLite.
BOOST_DATA_TEST_CASE(a_frozen_database_never_improves_the_verdict,
                     boost::unit_test::data::make({Dialect::postgres, Dialect::mysql})) {
  add_likes(1, sample);
  TcpProxy proxy{database->port()};
  start_with_parked_like(*this, database->url_at(proxy.port()));
  browser.run(
      R"(new MutationObserver(() => (window.wasWell ||= !!document.querySelector(".verdict.good")))
    .observe(document.body, {subtree: true, childList: true, attributes: true}))");

  proxy.fail(TcpProxy::Fault::hold);
  see(".verdict", "Some figures are unknown");
  expect_unknown_letters(*this);
  see(".verdict h1", "Something is wrong");
  see(".verdict li.bad", "database");
  BOOST_TEST(value_of("wasWell") == false);
}

BOOST_AUTO_TEST_CASE(while_redis_is_down_its_figures_look_stale_and_nobody_is_not_found) {
  start();
  set_trials({"someone"});
  visit("overview");
  see(".verdict", "All is well");
  redis.call({"SAVE"});
  redis.stop();
  see(".verdict li", "Redis It is unavailable");
  see(keyed("trial") + ".stale [data-title=Timers]", "1");
  BOOST_TEST(texts("#bar nav .badge") == "?");
  find("some");
  see(".found .callout", "Rule trial could not be searched");
  visit("timers?id=someone");
  see("main", "This cannot be read");

  redis.start();
  see(".account", "Next action");
}

BOOST_AUTO_TEST_CASE(the_figures_of_a_frozen_or_lost_engine_look_stale_and_give_their_time) {
  start();
  visit("overview");
  see(".verdict", "All is well");
  engine.process().signal(SIGSTOP);
  see(".verdict", "The engine is slow to answer");
  see(keyed("trial") + ".stale .badge", "unknown");
  engine.kill();
  see(".verdict", "The engine does not answer");
  see(".verdict", "The figures are from");
}

BOOST_AUTO_TEST_CASE(a_request_that_timed_out_may_still_happen_and_does) {
  start();
  TcpProxy proxy{engine.port()};
  browser.open(fmt::format("http://127.0.0.1:{}/#timers", proxy.port()));
  see(command("Pause trial"));
  browser.run(R"(const timeout = AbortSignal.timeout.bind(AbortSignal);
    addEventListener("click", () => {
      AbortSignal.timeout = () => (AbortSignal.timeout = timeout)(500);
    }, {capture: true, once: true}))");
  proxy.fail_at(TcpProxy::Moment::before, "POST /v1/rules", TcpProxy::Fault::hold);
  press("Pause trial");
  see("#notice", "may still happen");
  BOOST_TEST(!has_text(texts("#notice"), "failed"));
  BOOST_TEST(engine.status().at("rules").at("trial").at("paused") == false);

  proxy.heal();
  see(".callout", "It is paused");
}

BOOST_AUTO_TEST_CASE(lateness_is_right_above_a_minute_and_past_the_last_bucket) {
  const std::map<std::int64_t, std::string> cases{
      {108'000, "1.8 min"}, {5 * hour_ms, "5 h"}, {240 * hour_ms, "over 7 d"}};
  start();
  for (const auto& [late_ms, shown] : cases) {
    // A new page has seen none of the earlier deliveries.
    browser.open("about:blank");
    visit("overview");
    see(".chart:nth-child(3) dd", "0");
    put_timer("trial", std::to_string(late_ms), {{"at", utc_text(now_ms() - late_ms)}});
    see(".chart:nth-child(2) .accent dd", shown);
    see(".chart:nth-child(2) .second dd", shown);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ticktally::test
