#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "tests/support/free_port.hpp"
#include "tests/support/process.hpp"
#include "tests/support/scratch_folder.hpp"

namespace ticktally::test {

/// A headless Chromium, or Firefox if `$TICKTALLY_BROWSER` is `firefox`, driven over WebDriver.
/// A command that fails throws.
class Browser {
 public:
  /// The one name that it resolves, to loopback. Pages from there are not a secure context.
  static constexpr const char* site = "site.test";

  /// Keys for `type`, as WebDriver writes them.
  static constexpr const char* enter = "\uE007";
  static constexpr const char* escape = "\uE00C";

  static bool is_firefox();

  Browser();
  ~Browser();

  /// Goes to `url`, and waits until the page has loaded.
  void open(const std::string& url);

  /// The browser's own buttons. Each waits until the page is there.
  void reload();
  void back();
  void forward();

  /// Clicks, with the mouse, the first element that matches a CSS selector.
  void click(const std::string& selector);

  /// Gives an element the focus, and types there.
  void type(const std::string& selector, const std::string& keys);

  /// Types wherever the focus is.
  void press(const std::string& keys);

  /// Presses Enter where the focus is, and lets go after it has repeated so many times.
  void hold_enter(int repeats);

  /// Sets the size of the page's viewport, in Chromium only.
  void resize(int width, int height);

  /// Sets what pages see as `prefers-color-scheme`: `light` or `dark`. Only in Chromium.
  void prefer_scheme(const std::string& scheme);

  /// Goes on inside an iframe, until the next `open`.
  void enter_frame(const std::string& selector);

  /// Runs the body of a JavaScript function in the page, and returns its result.
  nlohmann::json run(const std::string& script);

  /// Opens an empty tab in front, which hides the page, and goes on there.
  /// Returns the tab that it left.
  std::string new_tab();

  /// Brings a tab to the front, and goes on there.
  void switch_to(const std::string& tab);

  /// Closes the page's tab, and goes on in an empty one. The page is not hidden before.
  void close_tab();

 private:
  nlohmann::json find(const std::string& selector);
  nlohmann::json call(const std::string& method, const std::string& path,
                      const nlohmann::json& body);

  ScratchFolder folder_;
  int port_ = free_port();
  Process driver_;
  std::string url_;  ///< Of the session, once there is one.
};

}  // namespace ticktally::test
