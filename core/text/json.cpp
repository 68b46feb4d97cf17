#include "core/text/json.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <set>
#include <vector>

#include <ticktally/error.hpp>

#include "core/calendar/time_text.hpp"
#include "core/calendar/zone.hpp"
#include "core/limits.hpp"
#include "core/text/json_faults.hpp"

namespace ticktally {
namespace {

/// Gives the position but never quotes the text, which may hold a secret.
Error syntax_error(std::string_view text, std::size_t offset) {
  const std::string_view before = text.substr(0, offset);
  const auto line = std::count(before.begin(), before.end(), '\n') + 1;
  const std::size_t line_start = before.rfind('\n') + 1;
  return {Fault::invalid,
          fmt::format("invalid JSON at line {}, column {}", line, before.size() - line_start + 1)};
}

/// Reads JSON and keeps none of it, so that what is past a limit is refused before it takes memory.
class Measure : public Json::json_sax_t {
 public:
  bool null() override { return count(); }
  bool boolean(bool) override { return count(); }
  bool number_integer(number_integer_t) override { return count(); }
  bool number_unsigned(number_unsigned_t) override { return count(); }
  bool number_float(number_float_t, const string_t&) override { return count(); }
  bool string(string_t&) override { return count(); }
  bool binary(binary_t&) override { return count(); }
  bool key(string_t&) override { return true; }
  bool start_object(std::size_t) override { return nest(1) && count(); }
  bool start_array(std::size_t) override { return nest(1) && count(); }
  bool end_object() override { return nest(-1); }
  bool end_array() override { return nest(-1); }
  bool parse_error(std::size_t, const std::string&, const Json::exception&) override {
    return false;
  }

 private:
  bool count() {
    if (++values_ > limits::json_values) {
      throw Error{Fault::too_large, fmt::format("JSON has {} values at most", limits::json_values)};
    }
    return true;
  }

  bool nest(int levels) {
    depth_ += levels;
    if (depth_ > limits::json_depth) {
      throw Error{Fault::too_large,
                  fmt::format("JSON is nested deeper than {} levels", limits::json_depth)};
    }
    return true;
  }

  int depth_ = 0;
  int values_ = 0;
};

/// Builds what `parse_exact_json` returns, within the limits.
class ExactReader final : public Measure {
 public:
  explicit ExactReader(Json& root) : next_(&root) {}

  bool null() override { return Measure::null() && put(nullptr); }
  bool boolean(bool value) override { return Measure::boolean(value) && put(value); }
  bool number_integer(number_integer_t value) override {
    return Measure::number_integer(value) && put(value);
  }
  bool number_unsigned(number_unsigned_t value) override {
    return Measure::number_unsigned(value) && put(value);
  }
  bool number_float(number_float_t value, const string_t& text) override {
    // The parser has put the decimal point of the C locale into the text.
    std::string written = text;
    std::ranges::replace(written, ',', '.');
    return Measure::number_float(value, text) &&
           put(Json(value).dump() == written
                   ? Json(value)
                   : Json::binary(std::vector<std::uint8_t>(written.begin(), written.end())));
  }
  bool string(string_t& value) override { return Measure::string(value) && put(value); }
  bool key(string_t& name) override {
    next_ = &(*open_.back())[name];
    return true;
  }
  bool start_object(std::size_t size) override {
    return Measure::start_object(size) && put(Json::object());
  }
  bool start_array(std::size_t size) override {
    return Measure::start_array(size) && put(Json::array());
  }
  bool end_object() override { return Measure::end_object() && close(); }
  bool end_array() override { return Measure::end_array() && close(); }

 private:
  bool put(Json value) {
    Json& place =
        !open_.empty() && open_.back()->is_array() ? open_.back()->emplace_back() : *next_;
    place = std::move(value);
    if (place.is_structured()) {
      open_.push_back(&place);
    }
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  /// Where the next value goes, unless it is an element of a list.
  Json* next_;
  std::vector<Json*> open_;
};

bool has_written_number(const Json& value) {
  return value.is_binary() ||
         (value.is_structured() && std::any_of(value.begin(), value.end(), has_written_number));
}

std::string dump_with_written_numbers(const Json& value) {
  if (value.is_binary()) {
    return {value.get_binary().begin(), value.get_binary().end()};
  }
  std::string text;
  for (auto inner = value.begin(); inner != value.end(); ++inner) {
    text += text.empty() ? "" : ",";
    text += value.is_object() ? dump_json(inner.key()) + ':' : "";
    text += dump_json(*inner);
  }
  return value.is_object() ? '{' + text + '}' : '[' + text + ']';
}

Json local_json(const Zone& zone, Time time) {
  static constexpr std::array weekdays{"Sunday",   "Monday", "Tuesday", "Wednesday",
                                       "Thursday", "Friday", "Saturday"};
  const auto wall = zone.wall_time(time);
  const auto day = std::chrono::floor<std::chrono::days>(wall);
  const auto minutes = std::chrono::floor<std::chrono::minutes>(wall - day).count();
  return {{"date", format_date(Date{day})},
          {"time", fmt::format("{:02}:{:02}", minutes / 60, minutes % 60)},
          {"weekday", weekdays.at(std::chrono::weekday{day}.c_encoding())}};
}

Json parse(std::string_view text, const Json::parser_callback_t& callback, bool comments) {
  // The parser would take a NUL for the end, and ignore what follows.
  if (const std::size_t nul = text.find('\0'); nul != std::string_view::npos) {
    throw syntax_error(text, nul);
  }
  if (text.size() > limits::json_depth) {  // A shorter one is within both limits.
    Measure measure;
    Json::sax_parse(text, &measure, Json::input_format_t::json, /*strict=*/true, comments);
  }
  try {
    return Json::parse(text, callback, /*allow_exceptions=*/true, comments);
  } catch (const Json::parse_error& error) {
    const auto place = syntax_error(text, error.byte - 1);
    const auto cause = comments ? likely_json_fault(error.what()) : "";
    throw cause.empty() ? place : Error{Fault::invalid, fmt::format("{}: {}", place.what(), cause)};
  } catch (const Json::out_of_range&) {
    throw Error{Fault::invalid, "a JSON number is too large"};
  }
}

/// A parser callback that refuses the second use of a key in one object.
class UniqueKeys {
 public:
  bool operator()(int /*depth*/, Json::parse_event_t event, const Json& parsed) {
    if (event == Json::parse_event_t::object_start) {
      path_.emplace_back();
      seen_.emplace_back();
    } else if (event == Json::parse_event_t::object_end) {
      path_.pop_back();
      seen_.pop_back();
    } else if (event == Json::parse_event_t::key) {
      path_.back() = parsed.get<std::string>();
      if (!seen_.back().insert(path_.back()).second) {
        throw Error{Fault::invalid, fmt::format("{}: duplicate key", fmt::join(path_, "."))};
      }
    }
    return true;
  }

 private:
  std::vector<std::string> path_;
  std::vector<std::set<std::string>> seen_;
};

}  // namespace

Json parse_json(std::string_view text) {
  return parse(text, nullptr, /*comments=*/false);
}

Json parse_exact_json(std::string_view text) {
  Json value;
  ExactReader reader{value};
  if (text.find('\0') != std::string_view::npos || !Json::sax_parse(text, &reader)) {
    return parse_json(text);  // It throws, and says why.
  }
  return value;
}

Json parse_commented_json(std::string_view text) {
  return parse(text, UniqueKeys{}, /*comments=*/true);
}

std::string dump_json(const Json& value) {
  if (has_written_number(value)) {
    return dump_with_written_numbers(value);
  }
  return value.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

std::string json_string(const std::string& text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  return std::ranges::all_of(text, is_plain) ? '"' + text + '"' : dump_json(text);
}

Json event_json(const Event& event) {
  Json json;
  json["event"] = event.event;
  json["rule"] = event.rule;
  json["id"] = event.id;
  json["due"] = format_time(event.due);
  json["attempt"] = event.attempt;
  json["data"] = parse_exact_json(event.data);
  if (!event.action.empty()) {
    json["action"] = event.action;
  }
  return json;
}

Json template_values(const Event& event, const std::string& rule_zone) {
  Json json = event_json(event);
  if (event.years) {
    json["years"] = *event.years;
  }
  if (!rule_zone.empty()) {
    json["local"] = local_json(Zone{event.zone.empty() ? rule_zone : event.zone}, event.due);
  }
  return json;
}

}  // namespace ticktally
