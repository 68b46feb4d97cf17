#include "adapters/telemetry/log_line.hpp"

#include <array>
#include <chrono>
#include <ctime>

#include <fmt/chrono.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/text/json.hpp"

namespace ticktally {
namespace {

constexpr std::size_t log_text_bytes = 4096;
constexpr std::size_t log_value_bytes = 1024;

std::string shortened(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) {
    return std::string{text};
  }
  // Not inside a UTF-8 character, which has up to three bytes of the form 10xxxxxx.
  for (int back = 0; back < 3 && (text[bytes] & 0xC0) == 0x80; ++back) {
    --bytes;
  }
  return fmt::format("{}...", text.substr(0, bytes));
}

std::string escape_controls(std::string_view text) {
  std::string line;
  for (const unsigned char byte : text) {
    if (byte < 0x20 || byte == 0x7F) {
      line += fmt::format("\\x{:02x}", byte);
    } else {
      line += static_cast<char>(byte);
    }
  }
  return line;
}

std::string_view level_name(LogLevel level) {
  constexpr std::array names{"debug", "info", "warning", "error", "off"};
  return names.at(static_cast<std::size_t>(level));
}

std::string timestamp(Time time) {
  const auto ms = time.time_since_epoch().count();
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}.{:03}Z", fmt::gmtime(std::time_t{ms / 1000}), ms % 1000);
}

}  // namespace

LogLine::LogLine(LogLevel line_level, const LogFields& line_fields, std::string_view line_text)
    : level(line_level), text(shortened(line_text, log_text_bytes)) {
  for (const auto& [field, value] : line_fields) {
    fields.emplace_back(field, shortened(value, log_value_bytes));
  }
}

std::string LogLine::message() const {
  std::string line;
  for (const auto& [field, value] : fields) {
    line += fmt::format("{}{} {}", line.empty() ? "" : ", ", field, value);
  }
  return escape_controls(fmt::format("{}{}{}", line, line.empty() ? "" : ": ", text));
}

std::string LogLine::formatted(LogFormat wanted) const {
  if (wanted == LogFormat::text) {
    return fmt::format("{} {} {}\n", timestamp(time), level_name(level), message());
  }
  auto line = fmt::format(R"({{"time":"{}","level":"{}","message":{})", timestamp(time),
                          level_name(level), dump_json(text));
  for (const auto& [field, value] : fields) {
    line += fmt::format(R"(,"{}":{})", field, dump_json(value));
  }
  return line + "}\n";
}

}  // namespace ticktally
