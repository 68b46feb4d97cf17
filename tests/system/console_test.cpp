// What all views of the console share: text, the position, the keyboard and a phone.

#include "tests/system/console.hpp"

namespace ticktally::test {

BOOST_FIXTURE_TEST_SUITE(console_test, Console)

BOOST_AUTO_TEST_CASE(an_id_data_and_a_reason_made_of_html_show_as_text) {
  const std::string markup = "<img src=x onerror=alert(1)><b>bold</b>";
  add_birthdays();
  start();
  set_trials({markup});
  smtp->refuse_next("550 " + markup);
  put_timer("birthday", "team%40example.com", {{"in", "1ms"}, {"data", markup}});

  visit("timers?name=trial");
  find(markup);
  see(".found tbody a", markup);
  click(".found tbody a");
  see("h1", markup);
  see(".preview pre", markup);
  press("Cancel");
  see("dialog", markup);
  BOOST_TEST(!has("main img, dialog img, b"));
  confirm();
  see("#notice", markup);

  visit("dead");
  see(".letters summary", markup);
  see(".letters pre", markup);
  see(".groups", markup);
  BOOST_TEST(!has("main img, #notice img, b"));
}

BOOST_AUTO_TEST_CASE(a_previewed_mail_is_drawn_and_cannot_run_script) {
  add_birthdays();
  config["timers"]["birthday"]["mail"]["html"] = "<p>Dear {{data.name}}</p>{{{data.more}}}";
  start();
  const std::string more =
      "<script>document.body.dataset.ran = 1</script>"
      "<img src=x onerror='document.body.dataset.ran = 1'>";
  put_timer("birthday", "team%40example.com",
            {{"in", "1h"}, {"data", {{"name", "Team"}, {"more", more}}}});

  visit("timers?name=birthday&id=team%40example.com");
  see(".preview", "Happy birthday");
  // The page's policy also stops the script, and would hide a sandbox that allowed it.
  BOOST_TEST(has("iframe[sandbox='']"));
  browser.enter_frame("iframe");
  see("p", "Dear Team");
  wait_until("document.readyState === 'complete'");
  BOOST_TEST(has("script"));
  BOOST_TEST(!has("[data-ran]"));
  BOOST_TEST(value_of("window.origin") == "null");
}

BOOST_AUTO_TEST_CASE(polling_keeps_the_focus_and_what_was_typed) {
  start();
  visit("timers");
  see(".empty", "No timers");
  browser.press("/half");

  set_trials({"new"});
  BOOST_TEST(engine.post("/v1/rules/trial/pause").status == 204);
  see("tbody a", "new");
  see(".callout", "paused");
  BOOST_TEST(value_of("document.activeElement.value") == "half");
}

BOOST_AUTO_TEST_CASE(a_row_stays_under_the_pointer_while_the_list_changes) {
  start();
  set_trials({"first", "second", "third"});
  visit("timers");
  see_all("tbody a", "first|second|third");
  const auto place_of_second =
      element(keyed("second") + " a") + ".getBoundingClientRect().toJSON()";
  const auto aimed_at = value_of(place_of_second);

  put_timer("trial", "sooner", {{"in", "10m"}});
  put_timer("trial", "soonest", {{"in", "5m"}});
  BOOST_TEST(engine.del("/v1/timers/trial/first").status == 204);
  BOOST_TEST(engine.post("/v1/rules/trial/pause").status == 204);
  see(keyed("first") + ".stale");
  see(".callout", "paused");
  see(".refresher", "The list has changed");
  BOOST_TEST(texts("tbody a") == "first|second|third");
  BOOST_TEST(value_of(place_of_second) == aimed_at);

  click(keyed("Refresh"));
  see_all("tbody a", "soonest|sooner|second|third");
}

BOOST_AUTO_TEST_CASE(reload_and_back_keep_the_page_before_and_the_scroll_position) {
  start();
  std::vector<std::string> ids;
  for (int number = 1; number <= 80; ++number) {
    ids.push_back(fmt::format("user-{:02}", number));
  }
  set_trials(ids);
  browser.resize(1280, 500);
  visit("timers");
  for (const auto* first : {"user-01", "user-26"}) {
    see("tbody a", first);
    click(".pager " + keyed("Next"));
  }
  see("tbody a", "user-51");
  BOOST_TEST(has(keyed("Next") + ":focus"));

  browser.run("scrollTo(0, 400)");
  wait_until("history.state.scroll === 400");
  browser.reload();
  see("tbody a", "user-51");
  wait_until("scrollY === 400");

  click(keyed("user-62") + " a");
  see("h1:focus", "user-62");
  see(".account");
  BOOST_TEST(value_of("scrollY") == 0);
  browser.back();
  see("a:focus", "user-62");
  BOOST_TEST(value_of("scrollY") == 400);

  for (const auto* first : {"user-26", "user-01"}) {
    click(".pager " + keyed("Previous"));
    see("tbody a", first);
  }
}

BOOST_AUTO_TEST_CASE(escape_and_cancel_leave_the_focus_where_the_reader_was) {
  start();
  set_trials({"first", "second"});
  visit("timers");
  see(keyed("second"));
  browser.type(keyed("second") + " a", Browser::enter);
  see(command("Cancel second"));

  browser.type(command("Cancel second"), Browser::enter);
  see("dialog[open] :focus", "Go back");
  browser.press(Browser::escape);
  see(command("Cancel second") + ":focus");
  browser.press(Browser::escape);
  see("tbody a:focus", "second");

  browser.press(Browser::enter);
  press("Cancel second");
  confirm();
  see(".account:focus", "No timer");
}

BOOST_AUTO_TEST_CASE(on_a_phone_a_notice_leaves_the_pager_free) {
  start();
  put_timers("trial", 30, {{"in", "1h"}});
  browser.resize(360, 640);
  visit("timers");
  see(".pager");
  // A failure stays, and takes the clicks on it.
  browser.run(R"(const real = fetch;
    window.fetch = (url, options) => options.method === "GET" ? real(url, options) : Promise.reject())");
  press("Pause trial");
  see("#notice", "Dismiss");

  for (const auto* block : {"end", "center"}) {
    browser.run(fmt::format("{}.scrollIntoView({{block: '{}'}})", element(".pager"), block));
    BOOST_TEST(value_of(fmt::format("{}.getBoundingClientRect().bottom < "
                                    "{}.getBoundingClientRect().top",
                                    element("#notice > div"), element(".pager"))) == true);
  }
  click(".pager " + keyed("Next"));
  wait_until("document.querySelectorAll('tbody tr').length === 5");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ticktally::test
