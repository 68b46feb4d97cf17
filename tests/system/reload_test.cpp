#include <fmt/core.h>

#include <atomic>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/test/unit_test.hpp>
#include <future>
#include <map>
#include <set>

#include "tests/system/deployment.hpp"

namespace ticktally::test {

BOOST_FIXTURE_TEST_SUITE(reload_test, Deployment)

using boost::test_tools::per_element;

Json changes(const Json& added, const Json& changed, const Json& removed) {
  return {{"added", added}, {"changed", changed}, {"removed", removed}};
}

const Json none = Json::array();

BOOST_AUTO_TEST_CASE(rules_and_counters_are_added_changed_and_removed) {
  add_hook("kept");
  add_hook("changed");
  add_hook("removed");
  start();
  BOOST_TEST(reload() == changes(none, none, none));
  put_timer("removed", "7", {{"in", "1h"}});

  config["timers"].erase("removed");
  add_stream("changed");
  add_carts();
  add_likes(1);
  BOOST_TEST(reload() == changes({"timers.cart", "counters.likes"}, {"database", "timers.changed"},
                                 {"timers.removed"}));
  BOOST_TEST(engine.post("/v1/counters/likes/1").status == 204);
  BOOST_TEST(engine.get("/v1/timers/removed/7").status == 404);
  BOOST_TEST(engine.status().at("elsewhere").at("rules") == Json{"removed"});
  put_timer("changed", "7", {{"in", "1ms"}});
  put_timer("kept", "7", {{"in", "1ms"}});
  set_key(cart_key("7"), now_ms() + lead_ms);
  wait_for_carts(2);
  wait_for_posts("kept", 1);
  BOOST_TEST(settled_likes().at(0) == 1);

  add_hook("removed");
  reload();
  get_timer("removed", "7");
}

BOOST_AUTO_TEST_CASE(a_bad_file_or_a_setting_that_needs_a_restart_is_named_and_changes_nothing) {
  add_hook("trial");
  start();
  add_hook("new");
  const auto good = config;
  const auto expect_refusal = [&](const Json& patch, const std::string& words) {
    config = good;
    config.merge_patch(patch);
    engine.configure(config);
    const auto answer = engine.post("/v1/reload");
    BOOST_TEST((answer.status == 400 && boost::contains(answer.body, words)), answer.body);
    BOOST_TEST(!engine.status().at("rules").contains("new"));
  };
  expect_refusal({{"timers", {{"trial", {{"repeat", "fortnightly"}}}}}}, "timers.trial.repeat");
  expect_refusal({{"timers", {{"new", {{"stored_as", "trial"}}}}}}, "stored_as");
  expect_refusal({{"redis", {{"namespace", "other"}}}, {"engine", {{"threads", 99}}}},
                 "redis.namespace, engine.threads: a change needs a restart");
  BOOST_TEST(boost::contains(engine.get("/metrics").body, "ticktally_reload_refused 1"));
  BOOST_TEST(engine.command({"reload"}).status == 2);

  engine.process().signal(SIGHUP);
  wait_for("the refusal", [&] { return engine.logged("the reload is refused") == 5; });
  engine.configure(good);
  engine.process().signal(SIGHUP);
  wait_for("the new rule", [&] { return engine.status().at("rules").contains("new"); });
  stop();
}

BOOST_AUTO_TEST_CASE(tokens_secrets_and_template_files_are_read_again) {
  const ScratchFolder templates;
  add_birthdays();
  auto& mail = config["timers"]["birthday"]["mail"];
  mail.erase("text");
  mail["text_file"] = templates.write("text", "old");
  add_hook("trial");
  config["http"]["token"] = "old-token";
  redis.call({"ACL", "SETUSER", "engine", "on", ">old-password", "~*", "&*", "+@all"});
  const auto url = [&](const char* password) {
    return fmt::format("redis://engine:{}@127.0.0.1:{}", password, redis.port());
  };
  config["redis"]["url"] = url("old-password");
  start();

  const std::string secret = "whsec_YSBzZWNvbmQga2V5IGZvciB0aGUgc3lzdGVtIHRlc3Q=";
  SmtpServer other{{.user = "hr", .password = "new-password"}};
  templates.write("text", "new");
  config["timers"]["trial"]["webhook"]["secret"] = secret;
  config["mail"].update({{"url", other.url()}, {"user", "hr"}, {"password", "new-password"}});
  config["http"]["token"] = "new-token";
  config["redis"]["url"] = url("new-password");
  redis.call({"ACL", "SETUSER", "engine", "resetpass", ">new-password"});
  engine.configure(config);
  BOOST_TEST(
      command_json({"reload", "--token", "old-token"}) ==
      changes(none, {"redis.url", "mail", "http.token", "timers.birthday", "timers.trial"}, none));

  const HttpRequest with_old{.url = engine.url("/v1/status"),
                             .headers = {"Authorization: Bearer old-token"}};
  BOOST_TEST(http(with_old).status == 401);
  redis.call({"CLIENT", "KILL", "USER", "engine"});
  wait_for("the new login", [&] { return engine.logged("Redis is back") > 0 || engine.ready(); });
  put_timer("trial", "7", {{"in", "1ms"}});
  put_timer("birthday", "staff@example.com", {{"in", "1ms"}});
  BOOST_TEST(signed_with(hooks->wait_for_requests(1).at(0), secret));
  BOOST_TEST(other.wait_for_mails(1).at(0).text.starts_with("new"));
  BOOST_TEST(engine.logged("-password") + engine.logged("-token") == 0);
}

BOOST_AUTO_TEST_CASE(an_attempt_that_is_under_way_ends_and_is_not_repeated) {
  add_hook("trial");
  hooks->answer_next({.delay = std::chrono::seconds{11}});
  start();
  put_timer("trial", "slow", {{"in", "1ms"}});
  wait_for_posts("trial", 1);
  config["timers"]["trial"]["webhook"]["url"] = hooks->url("/moved");
  reload();
  put_timer("trial", "next", {{"in", "1ms"}});
  BOOST_TEST(wait_for_posts("moved", 1).at(0).at("id") == "next");
  wait_for_figure("trial", "queued", 0);
  BOOST_TEST(hooks->requests().size() == 2);
}

BOOST_AUTO_TEST_CASE(reloads_under_load_lose_and_double_nothing) {
  add_carts();
  add_hook("trial");
  add_likes(2);
  start();
  std::atomic<bool> loading = true;
  // A key that lives for 1 ms is lost in any gap, and one that is deleted would then fire.
  auto keys = std::async(std::launch::async, [&] {
    auto client = redis.client();
    int count = 0;
    for (; loading; ++count, std::this_thread::sleep_for(std::chrono::milliseconds{2})) {
      const auto id = std::to_string(count);
      client.pipeline({{"SET", cart_key(id), "1", "PX", "1"},
                       {"SET", cart_key("deleted" + id), "1", "PX", "60000"},
                       {"DEL", cart_key("deleted" + id)},
                       {"HINCRBY", likes_hash, "user_1", "1"},
                       {"EXISTS", cart_key(std::to_string(count - 1))}});
    }
    return count;
  });
  auto requests = std::async(std::launch::async, [&] {
    int count = 0;
    for (; loading; ++count) {
      const auto timer = engine.url(fmt::format("/v1/timers/trial/{}", count));
      if (http({"PUT", timer, R"({"in": "20ms"})"}).status != 200 ||
          http({"POST", engine.url("/v1/counters/likes/2")}).status != 204) {
        return -1;
      }
      std::this_thread::sleep_for(std::chrono::milliseconds{5});
    }
    return count;
  });
  const auto stop_load = std::shared_ptr<void>{nullptr, [&](void*) { loading = false; }};
  for (int round = 1; round <= 40; ++round) {
    config["timers"]["cart"]["retry"]["attempts"] = round;
    config["timers"]["trial"]["webhook"]["concurrency"] = 1 + round % 7;
    config["counters"]["likes"]["flush_every"] = fmt::format("{}ms", 50 + round);
    config["database"]["connections"] = 1 + round / 4 % 2;
    config["timers"].erase(fmt::format("extra{}", round - 1));
    add_stream(fmt::format("extra{}", round))["keys"] = "extra:{id}";
    const auto before = redis.call({"XLEN", cart_stream}).integer;
    reload();
    wait_for("more events", [&] {
      return redis.call({"XLEN", cart_stream}).integer > before + 20;
    });
  }
  loading = false;
  const int key_count = keys.get();
  const int request_count = requests.get();
  BOOST_TEST_REQUIRE(request_count > 0, "a request was refused");
  wait_for_carts(key_count);
  wait_for_posts("trial", static_cast<std::size_t>(request_count));
  wait_for_figure("cart", "timers", 0);
  BOOST_TEST(settled_likes() == (Likes{key_count, request_count}), per_element());
  stop();
  std::set<std::string> ids;
  for (const auto& entry : read_stream(redis, cart_stream)) {
    BOOST_TEST((ids.insert(entry.id).second && !entry.id.starts_with("deleted")), entry.id);
  }
  BOOST_TEST(std::ssize(hooks->requests()) == request_count);
}

BOOST_AUTO_TEST_CASE(a_rule_and_a_counter_are_renamed_with_all_that_they_have_stored) {
  add_hook("old")["keys"] = "trial:{id}";
  add_likes(1);
  hooks->answer_next({.status = 410});
  start();
  put_timer("old", "pending", {{"in", "1h"}});
  put_timer("old", "dead", {{"in", "1ms"}});
  wait_for_figure("old", "dead", 1);
  like("2", 5);
  wait_for("a parked like", [&] { return like_letters().size() == 1; });

  for (const auto& [section, from, to] :
       {std::array{"timers", "old", "new"}, std::array{"counters", "likes", "votes"}}) {
    config[section][to] = config[section][from];
    config[section][to]["stored_as"] = from;
    config[section].erase(from);
  }
  reload();
  get_timer("new", "pending");
  BOOST_TEST(body_of(engine.get("/v1/counters/votes/2")).at("parked") == 5);
  BOOST_TEST(engine.status().at("elsewhere") == (Json{{"rules", none}, {"counters", none}}));
  BOOST_TEST(engine.command({"rule", "forget", "old"}).status == 1);
  command_json({"dead", "retry", "new", "--all"});
  const auto events = wait_for_posts("old", 2);
  BOOST_TEST(events[1].at("event") == events[0].at("event"));
  BOOST_TEST(events[1].at("rule") == "new");
}

BOOST_AUTO_TEST_CASE(forgetting_the_old_name_of_a_watched_rule_leaves_the_new_rule_its_timers) {
  add_carts();
  start();
  set_key(cart_key("7"), now_ms() + hour_ms);
  wait_for_figure("cart", "timers", 1);
  config["timers"] = {{"basket", config["timers"]["cart"]}};
  engine.configure(config);
  const auto early = engine.command({"rule", "forget", "cart"});
  BOOST_TEST((early.status == 1 && boost::contains(early.err, "is running")), early.err);

  reload();
  wait_for_figure("basket", "timers", 1);
  wait_for("the old rule to end", [&] {
    return engine.command({"rule", "forget", "cart"}).status == 0;
  });
  BOOST_TEST(redis.call({"KEYS", "ticktally:rule:*cart*"}).elements.empty());
  BOOST_TEST(engine.status().at("elsewhere").at("rules") == none);
  BOOST_TEST(engine.command({"rule", "forget", "cart"}).status == 1);
  redis.call({"PEXPIREAT", cart_key("7"), std::to_string(now_ms() + lead_ms)});
  BOOST_TEST(wait_for_carts(1).at(0).rule == "basket");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ticktally::test
