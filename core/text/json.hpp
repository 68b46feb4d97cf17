#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include <ticktally/event.hpp>

namespace ticktally {

using Json = nlohmann::json;

/// @throws Error if `text` is not JSON, or is past `limits::json_depth` or `json_values`.
Json parse_json(std::string_view text);

/// Like `parse_json`, for a timer's data. A number that `dump_json` would write in another way,
/// such as 19.90, becomes a binary value that holds its text, and is written as it was read.
Json parse_exact_json(std::string_view text);

/// Like `parse_json`, for text that people write: allows comments, and refuses a key that appears
/// twice in one object.
Json parse_commented_json(std::string_view text);

/// Compact JSON text. Bytes that are not UTF-8 become U+FFFD.
std::string dump_json(const Json& value);

/// The same for one string.
std::string json_string(const std::string& text);

/// `{event, rule, id, due, attempt, data}`, the body of a webhook.
Json event_json(const Event& event);

/// The variables of a template: `event_json`, plus `years` if the event has that member. With a
/// `rule_zone` there is also `local`, in the event's own zone if it has one.
/// @throws Error if that zone is unknown.
Json template_values(const Event& event, const std::string& rule_zone = "");

}  // namespace ticktally
