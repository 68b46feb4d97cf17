#include "runtime/api/preview.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

#include "actors/actions/mail_renderer.hpp"
#include "adapters/mail/mime.hpp"
#include "adapters/webhook/request.hpp"
#include "config/rule_templates.hpp"
#include "core/calendar/time_text.hpp"
#include "core/limits.hpp"
#include "core/timers/promote.hpp"
#include "core/timers/steps.hpp"

namespace ticktally::api {
namespace {

Json empty_variable_warnings(const std::vector<std::string>& names) {
  auto warnings = Json::array();
  for (const auto& name : std::set(names.begin(), names.end())) {
    warnings.push_back(fmt::format("{{{{{}}}}} is empty", name));
  }
  return warnings;
}

Json mail_json(const mail::Mail& mail) {
  auto to = mail.to;
  for (const auto& other : mail.more_to) {
    to += ", " + other;
  }
  Json json{{"from", mail.from},         {"to", to},
            {"reply_to", mail.reply_to}, {"subject", mail::one_line(mail.subject)},
            {"text", mail.text},         {"html", mail.html}};
  if (!mail.cc.empty()) {
    json["cc"] = mail.cc;
  }
  if (!mail.bcc.empty()) {
    json["bcc"] = mail.bcc;
  }
  for (const auto& [name, value] : mail.headers) {
    json["headers"][name] = mail::one_line(value);
  }
  for (const auto& [name, cid, type, content] : mail.attachments) {
    json["attachments"].push_back(
        {{"name", name}, {"cid", cid}, {"type", type}, {"size", content->size()}});
  }
  return json;
}

void add_mail(Json& preview, const MailAction& action, const actors::RuleSettings& settings,
              const Event& event) {
  std::vector<std::string> empty;
  const actors::MailRenderer renderer{action, settings.mail, template_zone(settings.rule)};
  const auto mail = renderer.render(event, &empty);
  preview["mail"] = mail_json(mail);
  auto& warnings = preview["warnings"] = empty_variable_warnings(empty);
  try {
    for (const auto& why : mail::compose(mail, mail::LineEnd::lf).unusable) {
      warnings.push_back("a recipient would not get this mail: " + why);
    }
  } catch (const Error& error) {
    warnings.push_back(fmt::format("this mail would be a dead letter: {}", error.what()));
  }
}

/// The URL and the headers are not shown, since they may hold secrets.
void add_request(Json& preview, const WebhookAction& action, const Rule& rule, const Event& event) {
  const auto zone = template_zone(rule);
  const auto values = template_values(event, zone);
  std::vector<std::string> empty;
  for (const auto& text : templates_of(action)) {
    const auto names = Template{text, Escape::none}.empty_variables(values);
    empty.insert(empty.end(), names.begin(), names.end());
  }
  auto& warnings = preview["warnings"] = empty_variable_warnings(empty);
  try {
    const auto request = webhook::RequestRenderer{action, zone}.render(event);
    if (!action.body.empty()) {
      preview["body"] = parse_exact_json(request.body);
    }
  } catch (const Error& error) {
    warnings.push_back(fmt::format("this request would be a dead letter: {}", error.what()));
  }
}

struct NextAction {
  std::string action;
  Time occurrence;
  Time time;
};

std::vector<NextAction> next_actions(const Timer& timer, const Schedule& schedule) {
  std::vector<NextAction> next;
  if (timer.due == limits::last_time || fault_of(timer, schedule)) {
    return next;
  }
  for (const auto& [step, occurrence] : pending_steps(timer, schedule)) {
    next.push_back(
        {step->action, occurrence, schedule.time_of(*step, timer.timing.zone, occurrence)});
  }
  std::ranges::stable_sort(next, {}, &NextAction::time);
  return next;
}

NextAction action_to_preview(const actors::RuleSettings& settings, const Timer& timer,
                             const std::string& asked) {
  if (!asked.empty() && !settings.actions.contains(asked)) {
    throw Error{Fault::invalid, "action: the rule has no action of that name"};
  }
  for (auto& next : next_actions(timer, settings.schedule)) {
    if (asked.empty() || next.action == asked) {
      return next;
    }
  }
  return {asked.empty() ? settings.actions.begin()->first : asked, shown_due(timer)};
}

/// Puts the row into the event. Returns why nothing would be sent, if that is so.
async::Task<std::string> look_up(const Jobs& jobs, std::string query, Event& event) {
  using enum sql::LookupResult::Kind;
  auto running = jobs.sql->lookups.run(std::move(query), std::vector(1, event.id));
  const auto results = co_await running;
  const auto& result = results.front();
  if (result.kind == row) {
    event.data = sql::with_columns(event.data, result);
    co_return "";
  }
  if (result.kind == refused) {
    co_return "the lookup fails for this id: " + result.refusal;
  }
  co_return result.kind == no_row
      ? "the lookup finds no row, so this would be skipped"
      : "the lookup finds more than one row, so this would be a dead letter";
}

}  // namespace

Json next_actions_json(const actors::RuleSettings& settings, const Timer& timer) {
  const auto& zone = timer.timing.zone.empty() ? settings.rule.calendar.zone : timer.timing.zone;
  auto all = Json::array();
  for (const auto& [action, occurrence, time] : next_actions(timer, settings.schedule)) {
    const auto wall = settings.schedule.zone(timer.timing.zone).wall_time(time);
    auto local =
        format_time(Time{std::chrono::floor<std::chrono::seconds>(wall).time_since_epoch()});
    local.pop_back();
    all.push_back({{"action", settings.label_of(action)},
                   {"due", format_time(occurrence)},
                   {"time", format_time(time)},
                   {"local", local},
                   {"zone", zone}});
  }
  return all;
}

async::Task<Json> preview_json(const Jobs& jobs, actors::RuleContext& rule, std::string id,
                               Timer timer, std::string name, Event* whole_event) {
  const auto settings = rule.settings();
  const auto next = action_to_preview(*settings, timer, name);
  auto event = actors::event_of(
      occurrence_of(id, timer, next.occurrence, settings->schedule, next.action), rule);
  std::string trouble;
  if (!settings->rule.lookup.empty()) {
    trouble = co_await look_up(jobs, settings->rule.lookup, event);
  }
  if (whole_event != nullptr) {
    *whole_event = event;
  }
  Json preview{{"event", event_json(event)},
               {"mail", nullptr},
               {"warnings", Json::array()},
               {"next", next_actions_json(*settings, timer)}};
  const auto& action = settings->actions.at(next.action).action;
  if (const auto* mail = std::get_if<MailAction>(&action)) {
    add_mail(preview, *mail, *settings, event);
  } else if (const auto* webhook = std::get_if<WebhookAction>(&action)) {
    add_request(preview, *webhook, settings->rule, event);
  }
  if (!trouble.empty()) {
    preview["warnings"] = Json::array({trouble});
  }
  co_return preview;
}

}  // namespace ticktally::api
