#include <boost/algorithm/string.hpp>
#include <boost/test/unit_test.hpp>
#include <regex>
#include <set>

#include "tests/system/deployment.hpp"

namespace ticktally::test {
namespace {

/// An engine with a token for each scope. The token of `timers:trial` is `for-timers:trial`.
struct Scoped : Deployment {
  static constexpr std::array scopes{"read",     "timers",         "timers:trial",   "timers:other",
                                     "counters", "counters:likes", "counters:views", "admin"};

  Scoped() {
    add_stream("trial");
    add_stream("other");
    add_likes(1, Dialect::sqlite);
    config["counters"]["views"] = config["counters"]["likes"];
    config["counters"]["views"]["hash"] = "views";
    config["http"]["token"] = "the-main-token";
    for (const std::string scope : scopes) {
      config["http"]["tokens"].push_back(
          {{"name", scope}, {"token", "for-" + scope}, {"allow", Json::array({scope})}});
    }
  }

  HttpResponse send(const std::string& token, const std::string& method, const std::string& path,
                    const std::string& body = "", std::vector<std::string> headers = {}) const {
    headers.push_back("Authorization: Bearer " + token);
    return http({method, engine.url(path), body, headers});
  }

  /// Runs a command that has no file.
  Finished remote(const std::string& token, std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), program());
    arguments.insert(arguments.end(), {"--url", engine.url("/")});
    return run({.argv = arguments,
                .env = {{"TICKTALLY_TOKEN", token}, {"TICKTALLY_CONFIG", "/no/such/file"}}});
  }

  std::string remote_output(const std::vector<std::string>& arguments) const {
    const auto finished = remote("for-admin", arguments);
    BOOST_TEST_REQUIRE(finished.status == 0, arguments.front() << ": " << finished.err);
    return finished.out;
  }
};

/// The scopes beside `admin` that may call an operation on the rule `trial` or the counter `likes`.
std::set<std::string> scopes_for(const std::string& method, const std::string& operation) {
  const std::set<std::string> on_timers{"setTimer", "setTimers", "cancelTimer", "cancelTimers",
                                        "fireTimer"};
  const std::set<std::string> on_counters{"addStep", "addSteps", "addMember", "removeMember"};
  if (method == "get") {
    return {"read"};
  }
  if (on_timers.contains(operation)) {
    return {"timers", "timers:trial"};
  }
  if (on_counters.contains(operation)) {
    return {"counters", "counters:likes"};
  }
  return {};
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(scopes_test, Scoped)

BOOST_AUTO_TEST_CASE(every_documented_route_is_open_to_exactly_its_scopes) {
  start();
  const auto document = body_of(engine.get("/openapi.json"));
  int checked = 0;
  for (const auto& [pattern, item] : document.at("paths").items()) {
    auto path = boost::replace_all_copy(pattern, "{rule}", "trial");
    boost::replace_all(path, "counters/{name}", "counters/likes");
    path = std::regex_replace(path, std::regex{R"(\{\w+\})"}, "1");
    for (const auto& [method, described] : item.items()) {
      if (method == "parameters") {
        continue;
      }
      const auto verb = boost::to_upper_copy(method);
      const bool open = described.value("security", Json{}) == Json::array();
      const auto allowed = scopes_for(method, described.at("operationId"));
      BOOST_TEST_INFO_SCOPE(verb << " " << path);
      BOOST_TEST((send("unknown", verb, path).status == 401) == !open);
      for (const std::string scope : scopes) {
        const auto status = send("for-" + scope, verb, path).status;
        BOOST_TEST((status > 0 && status != 401), scope << " got " << status);
        BOOST_TEST((status != 403) == (open || scope == "admin" || allowed.contains(scope)),
                   scope << " got " << status);
      }
      ++checked;
    }
  }
  BOOST_TEST(checked > 30);
}

BOOST_AUTO_TEST_CASE(a_refusal_names_the_scope_and_changes_nothing) {
  start();
  put_timer("trial", "7", {{"in", "1h"}});
  const auto refusal = send("for-read", "DELETE", "/v1/timers/trial/7");
  BOOST_TEST(has_text(Json::parse(refusal.body).at("detail"), "read lacks the scope timers:trial"));
  BOOST_TEST(engine.figure("trial", "timers") == 1);
  BOOST_CHECK_EQUAL(body_of(send("for-read", "GET", "/v1/status")).at("allow"),
                    Json::array({"read"}));
  BOOST_CHECK_EQUAL(engine.status().at("allow"), Json::array({"admin"}));
}

BOOST_AUTO_TEST_CASE(a_move_shows_the_data_only_to_a_token_that_may_read) {
  start();
  put_timer("trial", "7", {{"in", "1h"}, {"data", "private"}});
  const auto move = [&](const std::string& token) {
    return body_of(send(token, "PUT", "/v1/timers/trial/7?keep_data=true", R"({"in":"2h"})"));
  };
  BOOST_TEST(move("for-timers").at("data").is_null());
  BOOST_TEST(move("for-admin").at("data") == "private");
}

BOOST_AUTO_TEST_CASE(on_a_public_counter_a_token_without_the_scope_counts_as_none) {
  config["counters"]["likes"]["public"] = true;
  start();
  BOOST_TEST(send("for-read", "POST", "/v1/counters/likes/1").status == 204);
  BOOST_TEST(send("for-read", "POST", "/v1/counters/likes/1", R"({"step":-1})").status == 400);
  BOOST_TEST(send("for-counters", "POST", "/v1/counters/likes/1", R"({"step":-1})").status == 204);
  BOOST_TEST(send("for-counters", "GET", "/v1/counters/likes?top=1").status == 403);
}

BOOST_AUTO_TEST_CASE(two_tokens_overlap_during_a_rotation) {
  start();
  auto& tokens = config["http"]["tokens"];
  tokens.push_back({{"name", "read"}, {"token", "the-new-one"}, {"allow", Json::array({"read"})}});
  BOOST_CHECK_EQUAL(reload().at("changed"), Json::array({"http.tokens"}));
  BOOST_TEST(send("for-read", "GET", "/metrics").status == 200);
  BOOST_TEST(send("the-new-one", "GET", "/metrics").status == 200);
  tokens.erase(0);
  reload();
  BOOST_TEST(send("for-read", "GET", "/metrics").status == 401);
  BOOST_TEST(send("the-new-one", "GET", "/metrics").status == 200);
}

BOOST_AUTO_TEST_CASE(
    an_operators_change_is_logged_with_the_tokens_name_and_an_applications_is_not) {
  start();
  const std::string timer = R"({"in":"1h","data":"private"})";
  send("for-timers", "PUT", "/v1/timers/trial/by-application", timer);
  send("for-counters", "POST", "/v1/counters/likes/1");
  send("for-timers", "PUT", "/v1/timers/trial/by-hand", timer, {"Ticktally-Operator: test"});
  send("for-counters", "POST", "/v1/counters/likes/1", "", {"Ticktally-Operator: test"});
  send("for-admin", "POST", "/v1/rules/trial/pause");
  stop();
  BOOST_TEST(engine.logged("by token timers, answered with 200: PUT /v1/timers/trial/by-hand") ==
             1);
  BOOST_TEST(engine.logged("by token counters, answered with 204: POST /v1/counters/likes/1") == 1);
  BOOST_TEST(engine.logged("by token admin, answered with 204: POST /v1/rules/trial/pause") == 1);
  for (const auto* unwanted : {"by-application", "private", "for-admin", "for-timers"}) {
    BOOST_TEST(engine.logged(unwanted) == 0, unwanted);
  }
}

BOOST_AUTO_TEST_CASE(the_files_commands_need_no_main_token) {
  config["http"].erase("token");
  start();
  BOOST_TEST(engine.get("/v1/status").status == 401);
  BOOST_TEST(command_json({"timer", "set", "trial", "7", "--in", "1h"}).at("id") == "7");
  BOOST_TEST(command_json({"status"}).at("tree").is_object());
  BOOST_TEST(command_json({"reload"}).at("changed").empty());
}

BOOST_AUTO_TEST_CASE(a_bad_entry_is_refused_with_its_path_and_without_its_token) {
  const auto good = config;
  for (const auto& [key, value, words] : std::vector<std::tuple<std::string, Json, std::string>>{
           {"allow", Json::array({"timers:trail"}), R"(did you mean "timers:trial")"},
           {"allow", Json::array({"read:trial"}), "http.tokens.1.allow"},
           {"allow", Json::array(), "http.tokens.1.allow"},
           {"token", "for-read", "http.tokens.1.token"},
           {"token", "", "http.tokens.1.token"},
           {"name", "", "http.tokens.1.name"}}) {
    config = good;
    config["http"]["tokens"][1][key] = value;
    engine.configure(config);
    const auto finished = engine.command({"check"});
    BOOST_TEST(finished.status == 2);
    BOOST_TEST(has_text(finished.err, words), finished.err);
    BOOST_TEST(!has_text(finished.err, "for-"));
  }
}

BOOST_AUTO_TEST_CASE(commands_work_through_a_running_engine_with_no_file) {
  start();
  for (const auto* id : {"a/b c", "..", "7"}) {
    remote_output({"timer", "set", "trial", id, "--in", "1h"});
  }
  BOOST_TEST(has_text(remote_output({"timer", "get", "trial", ".."}), ".."));
  BOOST_TEST(has_text(remote_output({"timer", "list", "trial", "--search", "A/B"}), "a/b c"));
  BOOST_TEST(has_text(remote_output({"timer", "history", "trial", "7"}), "keeps no history"));
  BOOST_TEST(has_text(remote_output({"preview", "trial", "7"}), R"("id":"7")"));
  remote_output({"pause", "trial"});
  remote_output({"timer", "fire", "trial", "7"});
  BOOST_TEST(has_text(remote_output({"queue", "list", "trial"}), "the rule is paused"));
  BOOST_TEST(has_text(remote_output({"status"}), "it is paused"));
  remote_output({"counter", "add", "likes", "1", "5"});
  BOOST_TEST(Json::parse(remote_output({"counter", "get", "likes", "1", "--json"})).at("total") ==
             5);
  BOOST_TEST(has_text(remote_output({"reload"}), "nothing has changed"));
  BOOST_TEST(has_text(remote_output({"timer", "cancel", "trial", "a/b c"}), "cancelled 1"));
  BOOST_TEST(remote("for-admin", {"timer", "cancel", "trial", "a/b c"}).status == 1);
  const auto all = Json::parse(remote_output({"timer", "cancel", "trial", "--all", "--json"}));
  BOOST_TEST(all.at("cancelled") == 2);
  BOOST_TEST(all.at("withdrawn") == 1);
  BOOST_TEST(engine.figure("trial", "timers") == 0);
  BOOST_TEST(eventually(
      [&] { return engine.logged(R"(DELETE /v1/timers/trial {"ids":["a/b c"]})") > 0; }));
}

BOOST_AUTO_TEST_CASE(a_command_says_why_the_engine_did_not_do_it) {
  start();
  BOOST_TEST(has_text(remote("for-read", {"pause", "trial"}).err, "lacks the scope admin"));
  BOOST_TEST(has_text(remote("wrong", {"status"}).err, "answered 401"));
  BOOST_TEST(
      has_text(remote("for-admin", {"rule", "forget", "old"}).err, "needs the configuration file"));
  BOOST_TEST(run({.argv = {program(), "status", "--url", "redis://127.0.0.1"}}).status == 2);
  stop();
  BOOST_TEST(has_text(remote("for-admin", {"status"}).err, "no engine answers at 127.0.0.1:"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ticktally::test
