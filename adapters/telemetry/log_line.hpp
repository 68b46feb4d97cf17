#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ticktally/config.hpp>

namespace ticktally {

/// Names and values that say what a line is about, such as `rule` and the rule's name.
using LogFields = std::vector<std::pair<const char*, std::string>>;

/// One line of the log, before it is formatted.
struct LogLine {
  /// Cuts a text or a value that is too long.
  LogLine(LogLevel line_level, const LogFields& line_fields, std::string_view line_text);

  /// The fields and the text, as the text format shows them.
  [[nodiscard]] std::string message() const;

  /// The whole line, with its time and a line end.
  [[nodiscard]] std::string formatted(LogFormat wanted) const;

  LogLevel level;
  LogFields fields;
  std::string text;
  Time time = std::chrono::floor<Duration>(std::chrono::system_clock::now());
  /// The one that held when the line was queued.
  std::optional<LogFormat> format;
};

}  // namespace ticktally
