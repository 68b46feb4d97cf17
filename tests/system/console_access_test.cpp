// Who may open the console, and what each token is shown.

#include "tests/support/page_server.hpp"
#include "tests/system/console.hpp"

namespace ticktally::test {

BOOST_FIXTURE_TEST_SUITE(console_access_test, Console)

namespace {

void sign_in(Console& console, const std::string& token) {
  console.fill(".sign-in input:focus", token + Browser::enter);
}

/// Starts with a timer in each of two rules, a dead letter, and a token for `allow`.
void start_with_token(Console& console, const Json& allow) {
  console.add_birthdays();
  console.config["http"]["token"] = "the-token-of-the-test";
  console.config["http"]["tokens"] = {
      {{"name", "desk"}, {"token", "the-token-of-the-desk"}, {"allow", allow}}};
  console.start();
  console.set_trials({"team@example.com"});
  console.kill_mail("team%40example.com", "550 No such user");
  console.visit("timers?id=team%40example.com");
  sign_in(console, "the-token-of-the-desk");
}

constexpr const char* any_command = "main button[aria-label], main [type=checkbox]";

}  // namespace

BOOST_AUTO_TEST_CASE(the_token_is_asked_for_and_kept_until_signing_out) {
  config["http"]["token"] = "the-right-token";
  start();
  visit("overview");
  see(".sign-in");
  BOOST_TEST(!has("[role=alert]"));

  sign_in(*this, "a-wrong-token");
  see("[role=alert]", "refused");
  sign_in(*this, "the-right-token");
  see(".verdict", "All is well");

  browser.open(engine.url("/"));
  see(".verdict", "All is well");
  BOOST_TEST(value_of("localStorage.length + document.cookie.length") == 0);
  click(keyed("Sign out"));
  see(".sign-in");
  BOOST_TEST(value_of("Object.values(sessionStorage).join('')") == "");
}

BOOST_AUTO_TEST_CASE(back_after_signing_out_does_not_restore_a_signed_in_console) {
  config["http"]["token"] = "the-right-token";
  start();
  browser.open(engine.url("/?first"));
  sign_in(*this, "the-right-token");
  see(".verdict");
  browser.run("addEventListener('pageshow', (event) => (window.name = event.persisted), true)");
  browser.open(engine.url("/?second"));
  click(keyed("Sign out"));
  see(".sign-in");

  browser.back();
  wait_until("location.search === '?first' && window.name === 'true'");  // It came from the cache.
  see(".sign-in");
  BOOST_TEST(!has(".verdict"));
}

BOOST_AUTO_TEST_CASE(a_token_that_only_reads_sees_everything_and_no_command) {
  start_with_token(*this, {"read"});
  see(".of-birthday", "No such user");
  see(".engine", "read only");
  BOOST_TEST(!has(any_command));
  const std::map<std::string, std::string> views{
      {"timers?list=queue", ".list .empty"}, {"dead", ".letters td"}, {"actors", ".tree td"}};
  for (const auto& [place, content] : views) {
    visit(place);
    see(content);
    BOOST_TEST(!has(any_command), place);
  }
}

BOOST_AUTO_TEST_CASE(a_token_for_one_rule_changes_its_timers_and_the_log_names_it) {
  start_with_token(*this, {"read", "timers:trial"});
  see(".of-birthday", "No such user");
  BOOST_TEST(texts(any_command) == "Move|Cancel|Send now");
  BOOST_TEST(!has(".of-birthday button"));
  BOOST_TEST(engine.logged("desk") == 0);

  press("Cancel");
  confirm();
  see("#notice", "Cancelled");
  wait_for("the token's name in the log", [&] { return engine.logged("desk") == 1; });
  visit("timers?name=trial");
  see_all(any_command, "Add a timer");
}

BOOST_AUTO_TEST_CASE(a_token_that_may_not_read_is_told_so) {
  start_with_token(*this, {"timers"});
  see(".sign-in [role=alert]", "may not read");
  sign_in(*this, "the-token-of-the-test");
  see(command("Retry"));
}

BOOST_AUTO_TEST_CASE(without_a_token_another_origin_can_neither_read_nor_change) {
  start();
  const ScratchFolder folder;
  const PageServer pages;
  folder.write("page.html", "<!doctype html><title>Elsewhere</title>");
  pages.publish(folder.path() / "page.html", "");

  // Another port of the same host is another origin too.
  for (const std::string host : {Browser::site, "127.0.0.1"}) {
    browser.open(pages.origin(host));
    const auto attempt = [&](const std::string& path, const std::string& options) {
      return browser.run(
          fmt::format("return fetch('{}', {}).then((answer) => answer.type, () => 'blocked')",
                      engine.url(path), options));
    };
    BOOST_TEST(attempt("/v1/status", "{}") == "blocked");
    // This one needs no preflight: it reaches the engine, which must refuse it.
    BOOST_TEST(attempt("/v1/rules/trial/pause", "{method: 'POST', mode: 'no-cors'}") == "opaque");
    BOOST_TEST(attempt("/v1/timers/trial/7", R"({method: 'PUT', body: '{"in": "1h"}'})") ==
               "blocked");
  }

  // Under a name that resolves to loopback, a page has the engine's own origin.
  const auto url = engine.url("/healthz");
  browser.open(fmt::format("http://{}{}", Browser::site, url.substr(url.rfind(':'))));
  BOOST_TEST(browser.run("return fetch('/v1/status').then((answer) => answer.status)") == 403);
  BOOST_TEST(browser.run("return fetch('/v1/rules/trial/pause', {method: 'POST'})"
                         ".then((answer) => answer.status)") == 403);

  BOOST_TEST(engine.status().at("rules").at("trial").at("paused") == false);
  BOOST_TEST(engine.figure("trial", "timers") == 0);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ticktally::test
