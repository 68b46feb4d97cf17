// libFuzzer targets for the parsers written here. An input's first byte chooses one. Each must
// refuse its input with an `Error`, or else keep a property.

#include <array>
#include <cstdint>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <string>

#include <ticktally/error.hpp>

#include "adapters/mail/smtp_refusal.hpp"
#include "adapters/redis/records.hpp"
#include "adapters/sql/query_text.hpp"
#include "adapters/tables/dates.hpp"
#include "core/calendar/schedule.hpp"
#include "core/calendar/time_text.hpp"
#include "core/calendar/window.hpp"
#include "core/counters/decimal.hpp"
#include "core/counters/name_pattern.hpp"
#include "core/deliveries/outcome.hpp"
#include "core/keys/key_event_log.hpp"
#include "core/limits.hpp"
#include "core/text/ip_address.hpp"
#include "core/text/json_template.hpp"
#include "core/text/pattern.hpp"
#include "core/text/url_template.hpp"

namespace ticktally::fuzz {
namespace {

void require(bool property) {
  if (!property) {
    std::abort();
  }
}

void repeats(const std::string& text) {
  const Schedule schedule{{.repeat = text, .zone = "America/New_York"}};
  const Timing timing{.anchor = parse_time("2027-03-13T07:30:00Z")};
  auto time = timing.anchor;
  for (int i = 0; i < 3; ++i) {
    const auto next = schedule.at_or_after(timing, time);
    require(!next || (*next >= time && schedule.at_or_after(timing, *next) == next));
    time = next.value_or(time) + Duration{1};
  }
}

void durations(const std::string& text) {
  const auto duration = parse_duration(text);
  require(duration >= Duration::zero() && duration <= limits::duration);
}

void times(const std::string& text) {
  const auto time = parse_time(text);
  require(parse_time(format_time(time)) == time);
}

void dates(const std::string& text) {
  const auto date = parse_date(text);
  require(parse_date(format_date(date)) == date);
}

void written_dates(const std::string& text) {
  table::DateColumn column{table::DateFormat::unknown, std::chrono::year{2027}};
  column.learn(text, 1);
  require(column.read(text).day.ok());
}

void patterns(const std::string& text) {
  const Pattern pattern{text};
  const auto name = pattern.fill(text);
  require(pattern.match(name) == text && pattern.overlaps(pattern) && !pattern.glob().empty());
}

void timer_records(const std::string& bytes) {
  const auto record = redis::encode_timer(redis::decode_timer(bytes));
  require(redis::encode_timer(redis::decode_timer(record)) == record);
}

void queue_entries(const std::string& bytes) {
  for (const auto& occurrence : redis::decode_occurrences(bytes)) {
    require(redis::decode_letter(redis::encode_letter({occurrence, "why"})).occurrence ==
            occurrence);
  }
}

void journals(const std::string& bytes) {
  const auto entries = redis::decode_journal(bytes);
  std::string record;
  for (const auto& [id, position] : entries) {
    redis::append_to_journal(record, id, position);
  }
  require(redis::decode_journal(record) == entries);
}

void spilled_events(const std::string& bytes) {
  const auto stored = encode_events(decode_events(bytes));
  require(encode_events(decode_events(stored)) == stored);
}

/// The text before the first line end, and the text after it.
std::pair<std::string, std::string> halves(const std::string& text) {
  const auto end = text.find('\n');
  return {text.substr(0, end), end == std::string::npos ? "" : text.substr(end + 1)};
}

void windows(const std::string& text) {
  const auto [hours, days] = halves(text);
  Window window;
  read_window_hours(hours, window);
  read_window_days(days, window);
  const Zone zone{"America/New_York"};
  const auto time = parse_time("2027-03-14T06:30:00Z");
  const auto moved = move_into(window, zone, time, Window::Shift::later);
  require(moved >= time);
}

void offsets(const std::string& text) {
  require(std::chrono::abs(parse_offset(text).nominal()) <= limits::duration);
}

void decimals(const std::string& text) {
  const int scale = static_cast<int>(text.size()) % (largest_scale + 1);
  if (const auto units = parse_float_sum(text, scale)) {
    require(parse_decimal(format_decimal(*units, scale), scale) == units);
  }
}

void field_patterns(const std::string& text) {
  const auto [written, field] = halves(text);
  const NamePattern pattern{written, {{"id"}, {"bucket", 2}, {"column", 0, {"a", "ab"}}}};
  NamePattern::Values values;
  if (pattern.uses_of(0) <= 1 && pattern.uses_of(1) <= 1 && pattern.uses_of(2) <= 1 &&
      pattern.match(field, values)) {
    require(pattern.fill(values) == field);
  }
}

void url_templates(const std::string& text) {
  const auto [path, value] = halves(text);
  const std::string origin = "https://example.com/";
  require(UrlTemplate{origin + path}.render({{"id", value}}).starts_with(origin));
}

void json_templates(const std::string& text) {
  const auto [body, value] = halves(text);
  require(Json::accept(JsonTemplate{body}.render({{"id", value}})));
}

void exact_json(const std::string& text) {
  const auto written = dump_json(parse_exact_json(text));
  require(dump_json(parse_exact_json(written)) == written);
}

void forwarded_addresses(const std::string& text) {
  const std::vector<std::string> proxies{"10.0.0.0/8"};
  const auto stranger = parse_address("192.0.2.1").value();
  require(client_of(stranger, text, proxies) == stranger);
  client_of(parse_address("10.0.0.1").value(), text, proxies);
  if (const auto network = parse_network(text)) {
    require(network->contains(network->address));
  }
}

void queries(const std::string& text) {
  for (const auto& syntax : {sql::postgres_syntax, sql::mysql_syntax, sql::sqlite_syntax}) {
    require(text.find(sql::without_terminator(text, syntax)) != std::string::npos);
    sql::bind_id(text, {}, syntax);
  }
}

void replies(const std::string& text) {
  const auto reason = as_reason(without_secrets(text, {"a-secret"}));
  require(reason.size() <= 300 && reason.find('\n') == std::string::npos);
  require(mail::classify_refusal("5" + text, mail::SmtpStage::envelope).kind !=
          Outcome::Kind::delivered);
}

constexpr std::array targets{repeats,        durations,      times,
                             dates,          written_dates,  patterns,
                             timer_records,  queue_entries,  journals,
                             spilled_events, windows,        offsets,
                             decimals,       field_patterns, url_templates,
                             json_templates, exact_json,     forwarded_addresses,
                             queries,        replies};

}  // namespace
}  // namespace ticktally::fuzz

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using ticktally::fuzz::targets;
  try {
    if (size > 0) {
      targets.at(data[0] % targets.size())({data + 1, data + size});
    }
  } catch (const ticktally::Error&) {
    // A refusal is a right answer.
  }
  return 0;
}
