#pragma once

#include <fmt/core.h>

#include <boost/test/unit_test.hpp>
#include <map>
#include <string>
#include <vector>

#include "tests/support/browser.hpp"
#include "tests/system/deployment.hpp"

namespace ticktally::test {

/// A deployment with the stream rule `trial`, and a browser for its console.
struct Console : Deployment {
  Console() {
    add_stream("trial");
    browser.open("about:blank");
    browser.resize(1280, 800);
    browser.prefer_scheme("light");
  }

  /// Starting Chromium takes longer than most of these tests.
  static Browser& shared_browser() {
    static Browser shared;
    return shared;
  }

  void visit(const std::string& place) { browser.open(engine.url("/#" + place)); }

  Json value_of(const std::string& expression) { return browser.run("return " + expression); }

  void wait_until(const std::string& condition) {
    wait_for(condition, [&] { return value_of(condition) == true; });
  }

  static std::string element(const std::string& selector) {
    return fmt::format("document.querySelector({})", Json(selector).dump());
  }

  /// The selector of the table row, or other element, with this key.
  static std::string keyed(const std::string& key) { return fmt::format("[data-key='{}']", key); }

  bool has(const std::string& selector) { return value_of(element(selector) + " !== null"); }

  /// The text of each element that matches, with `|` between them.
  std::string texts(const std::string& selector) {
    return value_of(
        fmt::format("Array.from(document.querySelectorAll({}), (e) => e.textContent).join('|')",
                    Json(selector).dump()));
  }

  /// Waits until the first element that matches has `text` in it.
  void see(const std::string& selector, const std::string& text = "") {
    const bool seen = eventually([&] {
      const auto content = value_of(element(selector) + "?.textContent.replaceAll('\\xa0', ' ')");
      return content.is_string() && has_text(content, text);
    });
    BOOST_REQUIRE_MESSAGE(seen, selector << " lacks \"" << text << "\" in: " << texts("body"));
  }

  /// Waits until `texts` gives exactly this.
  void see_all(const std::string& selector, const std::string& wanted) {
    BOOST_REQUIRE_MESSAGE(eventually([&] { return texts(selector) == wanted; }),
                          selector << " holds " << texts(selector) << ", and not " << wanted);
  }

  void click(const std::string& selector) {
    see(selector);
    browser.click(selector);
  }

  /// `name` is how the button's name for a screen reader begins.
  static std::string command(const std::string& name) {
    return fmt::format("button[aria-label^='{}'][aria-disabled=false]", name);
  }

  void press(const std::string& name) { click(command(name)); }

  /// Answers the open question with yes, after writing these values into its fields.
  void confirm(const std::map<std::string, std::string>& fields = {}) {
    for (const auto& [name, text] : fields) {
      fill(fmt::format("dialog[open] [name={}]", name), text);
    }
    click("dialog[open] [type=submit]");
  }

  void fill(const std::string& selector, const std::string& keys) {
    see(selector);
    browser.run(element(selector) + ".value = ''");
    browser.type(selector, keys);
  }

  /// Uses the field in the bar, or the one of the view.
  void find(const std::string& text) { fill("#bar input", text + Browser::enter); }
  void search(const std::string& text) { fill("main .search input", text + Browser::enter); }

  /// They are due in this order, an hour apart.
  void set_trials(const std::vector<std::string>& ids) const {
    auto timers = Json::array();
    for (const auto& id : ids) {
      timers.push_back({{"id", id}, {"in", fmt::format("{}h", timers.size() + 1)}});
    }
    body_of(engine.post("/v1/timers/trial", timers.dump()));
  }

  /// Gives the birthday rule a dead letter for this address, which is percent-encoded.
  void kill_mail(const std::string& address, const std::string& reply) {
    const auto before = engine.figure("birthday", "dead");
    smtp->refuse_next(reply);
    put_timer("birthday", address, at_once);
    wait_for_figure("birthday", "dead", before + 1);
  }

  Browser& browser = shared_browser();
};

}  // namespace ticktally::test
