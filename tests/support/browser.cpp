#include "tests/support/browser.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "tests/support/http_client.hpp"

namespace ticktally::test {
namespace {

std::string browser_path(const std::string& name) {
  auto path = output_of({.argv = {"sh", "-c", "command -v " + name}});
  path.pop_back();
  return path;
}

nlohmann::json firefox_options() {
  return {{"binary", browser_path("firefox-esr")},
          {"args", {"-headless"}},
          {"prefs",
           {{"network.dns.disabled", true},
            {"network.dns.localDomains", Browser::site},
            {"network.proxy.type", 0}}}};
}

nlohmann::json chromium_options(const std::filesystem::path& profile) {
  std::vector<std::string> flags{
      "--headless", "--disable-gpu", "--disable-quic", "--disable-dev-shm-usage", "--no-first-run",
      "--disable-background-networking", "--disable-component-update", "--disable-sync",
      "--no-proxy-server",
      fmt::format("--host-resolver-rules=MAP {} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                  Browser::site),
      // Chromium ends with the pipe, so it does not outlive a driver that is killed.
      "--remote-debugging-pipe", "--user-data-dir=" + profile.string()};
  if (::geteuid() == 0) {
    flags.emplace_back("--no-sandbox");  // It refuses to start as root otherwise.
  }
  return {{"binary", browser_path("chromium")}, {"args", flags}};
}

}  // namespace

bool Browser::is_firefox() {
  const char* chosen = std::getenv("TICKTALLY_BROWSER");
  return chosen != nullptr && std::string_view{chosen} == "firefox";
}

Browser::Browser()
    : driver_{{.argv = {is_firefox() ? "geckodriver" : "chromedriver",
                        fmt::format("--port={}", port_)},
               .env = {{"HOME", folder_.path()}, {"TMPDIR", folder_.path()}},
               .log = folder_.path() / "log"}},
      url_{fmt::format("http://127.0.0.1:{}/session", port_)} {
  driver_.wait_until_listening(port_);
  nlohmann::json request;
  auto& wanted = request["capabilities"]["alwaysMatch"];
  if (is_firefox()) {
    wanted["moz:firefoxOptions"] = firefox_options();
  } else {
    wanted["goog:chromeOptions"] = chromium_options(folder_.path() / "profile");
  }
  url_ += "/" + call("POST", "", request).at("sessionId").get<std::string>();
}

Browser::~Browser() {
  http({.method = "DELETE", .url = url_});
}

void Browser::open(const std::string& url) {
  call("POST", "/url", {{"url", url}});
}

void Browser::reload() {
  call("POST", "/refresh", nlohmann::json::object());
}

void Browser::back() {
  call("POST", "/back", nlohmann::json::object());
}

void Browser::forward() {
  call("POST", "/forward", nlohmann::json::object());
}

void Browser::click(const std::string& selector) {
  call("POST", fmt::format("/element/{}/click", find(selector).front().get<std::string>()),
       nlohmann::json::object());
}

void Browser::type(const std::string& selector, const std::string& keys) {
  call("POST", fmt::format("/element/{}/value", find(selector).front().get<std::string>()),
       {{"text", keys}});
}

void Browser::press(const std::string& keys) {
  const auto focused = call("GET", "/element/active", nullptr).front().get<std::string>();
  call("POST", fmt::format("/element/{}/value", focused), {{"text", keys}});
}

void Browser::hold_enter(int repeats) {
  if (is_firefox()) {
    nlohmann::json presses(repeats + 1, {{"type", "keyDown"}, {"value", enter}});
    presses.push_back({{"type", "keyUp"}, {"value", enter}});
    call("POST", "/actions",
         {{"actions", {{{"type", "key"}, {"id", "keys"}, {"actions", presses}}}}});
    return;
  }
  // ChromeDriver's own actions never mark a key as repeated.
  const auto send = [&](nlohmann::json event) {
    event.update({{"key", "Enter"}, {"windowsVirtualKeyCode", 13}});
    call("POST", "/goog/cdp/execute", {{"cmd", "Input.dispatchKeyEvent"}, {"params", event}});
  };
  for (int press = 0; press <= repeats; ++press) {
    send({{"type", "keyDown"}, {"text", "\r"}, {"autoRepeat", press > 0}});
  }
  send({{"type", "keyUp"}});
}

// A window cannot be as narrow as a phone.
void Browser::resize(int width, int height) {
  call("POST", "/goog/cdp/execute",
       {{"cmd", "Emulation.setDeviceMetricsOverride"},
        {"params",
         {{"width", width}, {"height", height}, {"deviceScaleFactor", 1}, {"mobile", false}}}});
}

void Browser::prefer_scheme(const std::string& scheme) {
  const nlohmann::json feature{{"name", "prefers-color-scheme"}, {"value", scheme}};
  call("POST", "/goog/cdp/execute",
       {{"cmd", "Emulation.setEmulatedMedia"},
        {"params", {{"features", nlohmann::json::array({feature})}}}});
}

void Browser::enter_frame(const std::string& selector) {
  call("POST", "/frame", {{"id", find(selector)}});
}

nlohmann::json Browser::run(const std::string& script) {
  return call("POST", "/execute/sync", {{"script", script}, {"args", nlohmann::json::array()}});
}

std::string Browser::new_tab() {
  auto left = call("GET", "/window", nullptr).get<std::string>();
  switch_to(call("POST", "/window/new", {{"type", "tab"}}).at("handle"));
  return left;
}

void Browser::switch_to(const std::string& tab) {
  call("POST", "/window", {{"handle", tab}});
}

void Browser::close_tab() {
  const auto next = call("POST", "/window/new", {{"type", "tab"}});
  call("DELETE", "/window", nlohmann::json::object());
  call("POST", "/window", next);
}

nlohmann::json Browser::find(const std::string& selector) {
  return call("POST", "/element", {{"using", "css selector"}, {"value", selector}});
}

nlohmann::json Browser::call(const std::string& method, const std::string& path,
                             const nlohmann::json& body) {
  const auto response = http({.method = method,
                              .url = url_ + path,
                              .body = body.is_null() ? "" : body.dump(),
                              .headers = {"Content-Type: application/json"}});
  if (response.status != 200) {
    throw std::runtime_error{fmt::format("WebDriver {} {}: {}", method, path, response.body)};
  }
  return nlohmann::json::parse(response.body).at("value");
}

}  // namespace ticktally::test
