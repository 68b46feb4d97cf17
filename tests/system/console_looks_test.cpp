#include <functional>

#include "tests/system/console.hpp"

namespace ticktally::test {
namespace {

/// A console that has something to show in each of its views.
struct FilledConsole : Console {
  FilledConsole() {
    add_birthdays();
    add_likes(3, Dialect::sqlite);
    start();
    kill_mail(address, "550 5.1.1 The mailbox that you tried to reach does not exist at this site");
  }

  void in_each_view(const std::function<void(const std::string& place)>& check) {
    const std::map<std::string, std::string> views{
        {"overview", ".verdict li"},  {"timers", ".list td"},
        {"find?q=long", ".found td"}, {"timers?list=history", ".list .badge.bad"},
        {"dead", ".letters td"},      {"timers?id=" + address, ".preview iframe"},
        {"counters", ".top td"},      {"counters?id=1", ".row td"},
        {"actors", ".tree td"}};
    for (const auto& [place, content] : views) {
      visit(place);
      see(content);
      check(place);
    }
  }

  const std::string address = "someone.with.a.rather.long.name%40a-long-domain.example.com";
};

/// Returns the texts whose contrast with what lies behind them is under WCAG's 4.5 to 1, and the
/// page's own luminance. A canvas blends the colours, in whatever form the browser gives them.
constexpr auto measure_contrast = R"(
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const paint = (colour) => {
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    const [r, g, b] = Array.from(canvas.getImageData(0, 0, 1, 1).data, (byte) => byte / 255)
      .map((c) => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };
  const behind = (element) => {
    element.parentElement ? behind(element.parentElement) : paint("white");
    return paint(getComputedStyle(element).backgroundColor);
  };
  const faint = [];
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const { data, parentElement } = texts.currentNode;
    if (data.trim() && parentElement.checkVisibility() &&
        !parentElement.closest("[aria-disabled=true]")) {
      const pair = [behind(parentElement), paint(getComputedStyle(parentElement).color)];
      const contrast = (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05);
      if (contrast < 4.5) faint.push(`${data}: ${contrast}`);
    }
  }
  return { faint, page: behind(document.body) };)";

}  // namespace

BOOST_FIXTURE_TEST_SUITE(console_looks_test, FilledConsole)

BOOST_AUTO_TEST_CASE(no_view_is_wider_than_a_phone) {
  browser.resize(360, 640);
  in_each_view([&](const std::string& place) {
    BOOST_TEST(value_of("document.documentElement.scrollWidth <= 360") == true, place);
  });
}

BOOST_AUTO_TEST_CASE(every_text_stands_out_in_the_light_theme_and_in_the_dark) {
  for (const std::string scheme : {"light", "dark"}) {
    browser.prefer_scheme(scheme);
    in_each_view([&](const std::string& place) {
      const auto measured = browser.run(measure_contrast);
      BOOST_TEST(measured.at("faint").empty(), scheme << ", " << place << ": " << measured);
      BOOST_TEST((measured.at("page") < 0.5) == (scheme == "dark"), scheme << ", " << place);
    });
  }
  browser.run("document.documentElement.style.setProperty('--text', '#444')");
  BOOST_TEST(!browser.run(measure_contrast).at("faint").empty());
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ticktally::test
