#include <fmt/core.h>

#include <boost/algorithm/string.hpp>
#include <boost/test/unit_test.hpp>
#include <regex>
#include <set>

#include "tests/system/deployment.hpp"
#include "tests/system/json_schema.hpp"

namespace ticktally::test {
namespace {

/// An engine with a token, which is called only by way of the document that it serves.
struct Documented : Deployment {
  struct Operation {
    std::string method;
    std::string path;
    Json described;
  };

  struct Input {
    /// What stands for each `{name}` in the path.
    std::vector<std::string> arguments;
    Json body;
    std::string query;
    std::vector<std::string> headers{"Authorization: Bearer a-token-for-the-tests"};
  };

  Documented() {
    config["http"]["token"] = "a-token-for-the-tests";
    config["mail"] = {{"url", "maildir:mail"}, {"from", "HR <hr@example.com>"}};
    config["timers"]["greeting"]["repeat"] = "yearly";
    config["timers"]["greeting"]["mail"] = {{"to", "{{id}}"}, {"text", "Dear {{data.name}}"}};
    add_stream("reminder");
    config["timers"]["renewal"] = {
        {"source", {{"query", "SELECT 7 AS id, '2130-01-01' AS date"}}},
        {"actions", {{"remind", {{"offset", "-3d"}, {"stream", {{"key", "renewals"}}}}}}}};
    add_likes(1, Dialect::sqlite);
    config["counters"]["likes"]["members"] = Json::object();
    start();
    document = body_of(http({.url = engine.url("/openapi.json")}));
    for (const auto& [path, item] : document.at("paths").items()) {
      for (const auto& [method, described] : item.items()) {
        if (method != "parameters") {
          operations[described.at("operationId")] = {boost::to_upper_copy(method), path, described};
        }
      }
    }
  }

  /// Calls an operation, which must answer with `status`, as the document says. Returns the body.
  Json call(const std::string& name, long status, const Input& input) {
    const auto& operation = operations.at(name);
    const auto response = send(operation, input);
    BOOST_TEST_INFO_SCOPE(name << " answered " << response.status << " "
                               << response.body.substr(0, 500));
    BOOST_TEST_REQUIRE(response.status == status);
    const auto& responses = operation.described.at("responses");
    const auto code = std::to_string(status);
    BOOST_TEST_REQUIRE(responses.contains(code));
    if (status < 300) {
      succeeded.insert(name);
      BOOST_TEST(request_fault(operation, input.body) == "");
    }
    return expect_described(response, responses.at(code));
  }

  HttpResponse send(const Operation& operation, const Input& input) const {
    auto path = operation.path;
    for (std::size_t next = 0; path.find('{') != std::string::npos; ++next) {
      const auto start = path.find('{');
      path.replace(start, path.find('}') + 1 - start, input.arguments.at(next));
    }
    return http({operation.method, engine.url(path + input.query),
                 input.body.is_null() ? "" : input.body.dump(), input.headers});
  }

  std::string request_fault(const Operation& operation, const Json& body) const {
    if (body.is_null()) {
      return operation.described.value("/requestBody/required"_json_pointer, false) ? "no body"
                                                                                    : "";
    }
    const auto& content = operation.described.at("requestBody").at("content");
    return schema_fault(document, content.at("application/json").at("schema"), body);
  }

  Json expect_described(const HttpResponse& response, const Json& reference) const {
    const auto& described = resolved(document, reference);
    const auto headers = described.value("headers", Json::object());
    for (const auto& [name, header] : headers.items()) {
      BOOST_TEST(response.headers.contains(boost::to_lower_copy(name)), "no " << name);
    }
    if (!described.contains("content")) {
      BOOST_TEST(response.body == "");
      return {};
    }
    const auto& full_type = response.headers.at("content-type");
    const auto type = full_type.substr(0, full_type.find(';'));
    BOOST_TEST_REQUIRE(described.at("content").contains(type), "undocumented " << type);
    auto body = type.ends_with("json") ? Json::parse(response.body) : Json(response.body);
    BOOST_TEST(schema_fault(document, described.at("content").at(type).at("schema"), body) == "");
    return body;
  }

  Json example_of(const std::string& name) const {
    return operations.at(name).described.at(
        "/requestBody/content/application~1json/example"_json_pointer);
  }

  void use_timers() {
    call("setTimer", 200, {{"greeting", "staff%40example.com"}, example_of("setTimer")});
    call("setTimer", 200,
         {{"reminder", "7"},
          {{"id", 7},
           {"at", "2130-01-01T09:00:00.250+01:00"},
           {"date", nullptr},
           {"repeat", "daily"},
           {"from", "2130-01-01T00:00:00Z"},
           {"until", "2131-01-01T00:00:00Z"}}});
    call("setTimers", 200, {{"reminder"}, example_of("setTimers")});
    call("getTimer", 200, {{"reminder", "7"}});
    const auto first = call("listTimers", 200, {.arguments = {"reminder"}, .query = "?limit=1"});
    const auto rest = "?cursor=" + first.at("next").get<std::string>();
    BOOST_TEST(call("listTimers", 200, {{"reminder"}, {}, rest}).at("next").is_null());
    const std::string filter{
        "?q=STAFF&due_after=2020-01-01T00:00:00Z&due_before=2129-01-01T00:00:00Z"};
    BOOST_TEST(call("listTimers", 200, {{"reminder"}, {}, filter}).at("timers").size() == 1);
    BOOST_TEST(call("previewTimer", 200, {{"reminder", "7"}}).at("mail").is_null());
    const auto preview = call("previewTimer", 200, {{"greeting", "staff%40example.com"}});
    BOOST_TEST((preview.at("mail").is_object() && preview.at("warnings").size() == 1));
    call("syncRule", 200, {{"renewal"}, {}, "?force=true"});
    call("syncRule", 409, {{"reminder"}});
    call("previewTimer", 200, {{"renewal", "7"}, {}, "?action=remind"});
    call("pauseRule", 204, {{"reminder"}});
    call("resumeRule", 204, {{"reminder"}});
    call("cancelTimer", 204, {{"reminder", "7"}, {}, "?keep_due=true"});
    const auto counts = call("cancelTimers", 200, {{"reminder"}, example_of("cancelTimers")});
    BOOST_TEST(counts.at("cancelled") == 1);
  }

  void use_the_queue_and_the_history() {
    const Input timer{{"greeting", "staff%40example.com"}};
    call("pauseRule", 204, {{"greeting"}});
    call("fireTimer", 200, timer);
    BOOST_TEST(!call("getTimerHistory", 200, timer).at("waiting").empty());
    BOOST_TEST(!call("listQueue", 200, {{"greeting"}}).at("deliveries").empty());
    BOOST_TEST(!call("getStatus", 200, {}).at("findings").empty());
    call("emptyQueue", 200, {{"greeting"}});
    call("resumeRule", 204, {{"greeting"}});
    BOOST_TEST(!call("getTimerHistory", 200, timer).at("past").empty());
    const Input cancelled{.query = "?rule=greeting&outcome=cancelled&since=2020-01-01T00:00:00Z"};
    BOOST_TEST(!call("listHistory", 200, cancelled).at("records").empty());
  }

  void use_counters_and_letters() {
    call("addStep", 204, {{"likes", "1"}});
    call("addStep", 204, {{"likes", "1"}, example_of("addStep")});
    call("addSteps", 204, {{"likes"}, example_of("addSteps")});  // There is no row 2.
    redis.call({"HSET", likes_hash, "stray", "many"});
    call("setTimer", 200, {{"greeting", "no-address"}, {{"in", "1ms"}}});
    Json letters;
    wait_for("three dead letters", [&] {
      letters = call("listLetters", 200, {}).at("letters");
      return letters.size() == 3;
    });
    call("getCount", 200, {{"likes", "1"}});
    call("getCounts", 200, {{"likes"}, {}, "?id=1&id=2&column=like_num"});
    call("getCounts", 200, {{"likes"}, {}, "?top=2"});
    call("addMember", 200, {{"likes", "1", "kim"}});
    call("getMember", 200, {{"likes", "1", "kim"}});
    call("getCounts", 200, {{"likes"}, {}, "?id=1&member=kim"});
    call("removeMember", 200, {{"likes", "1", "kim"}});
    call("listLetters", 200, {.query = "?name=likes&limit=1"});
    BOOST_TEST(call("listLetters", 200, {.query = "?id=no-address"}).at("letters").size() == 1);
    call("retryLetter", 409, {{letters[0].at("letter").get<std::string>()}});
    call("dropLetter", 204, {{letters[0].at("letter").get<std::string>()}});
    call("retryLetter", 204, {{letters[2].at("letter").get<std::string>()}});
    BOOST_TEST(call("retryLetters", 200, {.query = "?name=likes"}).at("parked") == 1);
    const Input gone{.body = {{"letters", Json::array({"t.greeting.0.gone"})}}};
    BOOST_TEST(call("retryLetters", 200, gone).at("passed_over") == 1);
    BOOST_TEST(call("dropLetters", 200, gone).at("dropped") == 0);
    BOOST_TEST(call("dropLetters", 200, {.query = "?name=likes"}).at("dropped") == 1);
  }

  void use_the_engine() {
    call("restartActor", 204, {{"counters.likes.reader"}});
    for (const char* name : {"reload", "getHealth", "getReadiness", "getStatus", "getMetrics",
                             "getOpenApi", "getLikeButton"}) {
      call(name, 200, {});
    }
    const auto page = call("getConsole", 200, {}).get<std::string>();
    const std::regex link{R"(console/([\w.-]+))"};
    for (std::sregex_iterator at{page.begin(), page.end(), link}, end; at != end; ++at) {
      call("getConsoleFile", 200, {{at->str(1)}});
    }
  }

  Json document;
  std::map<std::string, Operation> operations;
  std::set<std::string> succeeded;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(openapi_test, Documented)

BOOST_AUTO_TEST_CASE(every_operation_succeeds_as_the_document_says) {
  use_timers();
  use_the_queue_and_the_history();
  use_counters_and_letters();
  use_the_engine();
  for (const auto& [name, operation] : operations) {
    BOOST_TEST(succeeded.contains(name), name << " was not called");
  }
}

BOOST_AUTO_TEST_CASE(every_operation_refuses_as_the_document_says) {
  const std::vector<std::string> unknown{"nothing", "1", "kim"};
  for (const auto& [name, operation] : operations) {
    const auto& responses = operation.described.at("responses");
    if (operation.described.value("security", document.at("security")).empty()) {
      BOOST_TEST(send(operation, {.arguments = unknown, .headers = {}}).status != 401, name);
    } else {
      call(name, 401, {.arguments = unknown, .headers = {}});
    }
    if (responses.contains("404")) {
      call(name, 404, {.arguments = unknown, .query = "?name=nothing&rule=nothing"});
    }
    const auto crowded =
        send(operation, {.arguments = unknown, .headers = {"Filler: " + std::string(17'000, 'x')}});
    BOOST_TEST(crowded.status == 431);
    expect_described(crowded, responses.at("default"));
  }
  call("listTimers", 400, {.arguments = {"reminder"}, .query = "?limit=1001"});
  call("listLetters", 400, {.query = "?cursor=nonsense"});
  call("listHistory", 400, {.query = "?outcome=lost"});
  call("listQueue", 400, {.arguments = {"reminder"}, .query = "?limit=0"});
  call("cancelTimer", 400, {.arguments = {"reminder", "1"}, .query = "?keep_due=perhaps"});
  call("retryLetters", 400, {});
  call("dropLetters", 400, {.query = "?name=likes&id=1"});
  call("cancelTimers", 413, {{"reminder"}, {{"ids", std::vector<int>(10'001, 1)}}});
  call("setTimer", 413, {{"reminder", "1"}, {{"in", "1h"}, {"data", std::string(300'000, 'x')}}});
}

BOOST_AUTO_TEST_CASE(a_body_that_breaks_its_schema_is_refused) {
  const std::vector<std::tuple<std::string, std::string, std::string>> bodies{
      {"setTimer", "reminder", R"({"in": 5})"},
      {"setTimer", "reminder", R"({"in": "1h", "colour": "red"})"},
      {"setTimer", "reminder", R"({"at": "tomorrow"})"},
      {"setTimers", "reminder", R"([{"in": "1h"}])"},
      {"setTimers", "reminder", R"({"id": "1", "in": "1h"})"},
      {"cancelTimers", "reminder", R"(["1"])"},
      {"cancelTimers", "reminder", R"({"ids": [1.5]})"},
      {"addStep", "likes", R"({"step": true})"},
      {"addSteps", "likes", R"({"1": [1]})"}};
  for (const auto& [name, owner, text] : bodies) {
    BOOST_TEST(request_fault(operations.at(name), Json::parse(text)) != "", text);
    call(name, 400, {{owner, "1"}, Json::parse(text)});
  }
}

BOOST_AUTO_TEST_CASE(an_outage_is_answered_as_the_document_says) {
  redis.stop();
  wait_for("/readyz to fail", [&] { return !engine.ready(); });
  call("getReadiness", 503, {});
  call("getTimer", 503, {{"reminder", "1"}});
  call("addStep", 503, {{"likes", "1"}});
  call("getMetrics", 200, {});
  BOOST_TEST(call("getStatus", 200, {}).at("outages").contains("redis"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ticktally::test
