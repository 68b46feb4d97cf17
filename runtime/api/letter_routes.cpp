#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/calendar/time_text.hpp"
#include "core/text/number.hpp"
#include "runtime/api/query.hpp"
#include "runtime/api/router.hpp"
#include "runtime/calls/letter_calls.hpp"

namespace ticktally::api {
namespace {

Json letter_json(const Letter& letter) {
  Json json{{"letter", letter.letter}, {"kind", letter.timer ? "timer" : "counter"},
            {"name", letter.name},     {"id", letter.id ? Json(*letter.id) : Json{}},
            {"reason", letter.reason}, {"died", format_time(letter.died)}};
  if (const auto& timer = letter.timer) {
    json.update({{"action", timer->action},
                 {"event", timer->event},
                 {"due", format_time(timer->due)},
                 {"attempts", timer->attempts},
                 {"cancelled", timer->cancelled},
                 {"data", Json::parse(timer->data)}});
  }
  if (const auto& counter = letter.counter) {
    const auto amount = parse_integer<std::int64_t>(counter->value);
    json.update({{"field", counter->field},
                 {"value", amount ? Json(*amount) : Json(counter->value)},
                 {"outside_totals", counter->outside_totals}});
  }
  return json;
}

async::Task<http::Response> get_letters(const Call& call) {
  const auto page = co_await calls::list_letters(call.jobs, text_in(call.query, "name"),
                                                 text_in(call.query, "id"), paging_of(call.query));
  auto letters = Json::array();
  for (const auto& letter : page.letters) {
    letters.push_back(letter_json(letter));
  }
  co_return page_response("letters", std::move(letters), page.next);
}

using calls::Remedy;

template <Remedy remedy>
async::Task<http::Response> settle_letter(const Call& call) {
  const bool found = co_await calls::remedy_letter(call.jobs, call.arguments[0], remedy);
  if (!found) {
    throw Error{Fault::not_found, fmt::format("there is no dead letter \"{}\"", call.arguments[0])};
  }
  co_return no_content();
}

std::vector<std::string> letters_in(const Json& body) {
  const auto is_text = [](const Json& one) { return one.is_string(); };
  if (!body.is_object() || body.size() != 1 || !body.contains("letters") ||
      !body["letters"].is_array() ||
      !std::all_of(body["letters"].begin(), body["letters"].end(), is_text)) {
    throw Error{Fault::invalid, R"(expected ?name=NAME, or a body {"letters": [...]})"};
  }
  return body["letters"];
}

template <Remedy remedy>
async::Task<http::Response> settle_letters(const Call& call) {
  // To ignore it would take the letters of every other id too.
  if (call.query.contains("id")) {
    throw Error{Fault::invalid, "id: only the list takes it; name each letter by its `letter`"};
  }
  const auto name = text_in(call.query, "name");
  const auto& body = call.request.body;
  if (!name.empty() && body.find("\"letters\"") != std::string::npos) {
    throw Error{Fault::invalid, "expected either a name or a list of letters"};
  }
  auto work = name.empty() && !body.empty()
                  ? calls::work_on_listed(call.jobs, letters_in(parse_json(body)), remedy)
                  : calls::work_on_all(call.jobs, name, remedy);
  const auto counts = co_await calls::carry_out(std::move(work));
  if (remedy == Remedy::drop) {
    co_return json_response({{"dropped", counts.done}});
  }
  co_return json_response({{"retried", counts.done},
                           {"passed_over", counts.passed_over},
                           {"parked", counts.parked},
                           {"reason", counts.parked > 0 ? Json(counts.reason) : Json{}}});
}

}  // namespace

void add_letter_routes(std::vector<Route>& routes) {
  routes.push_back({"GET", "/v1/dead", get_letters, Access::token, RequestKind::letters});
  routes.push_back(
      {"DELETE", "/v1/dead", settle_letters<Remedy::drop>, Access::token, RequestKind::bulk});
  routes.push_back(
      {"POST", "/v1/dead/retry", settle_letters<Remedy::retry>, Access::token, RequestKind::bulk});
  routes.push_back({"POST", "/v1/dead/{letter}/retry", settle_letter<Remedy::retry>});
  routes.push_back({"DELETE", "/v1/dead/{letter}", settle_letter<Remedy::drop>});
}

}  // namespace ticktally::api
