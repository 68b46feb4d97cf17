#include "adapters/telemetry/log_storms.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include <fmt/core.h>

namespace ticktally {
namespace {

constexpr int lines_in_full = 5;
constexpr std::chrono::seconds first_report_after{10};
constexpr std::chrono::minutes report_interval{1};
constexpr std::chrono::minutes storm_ends_after{1};

bool names_one_event(const LogFields::value_type& field) {
  const std::string_view name = field.first;
  return name == "id" || name == "event";
}

/// Never empty: the empty key is that of the shared storm.
std::string storm_key(std::string_view kind, const LogFields& fields) {
  auto key = fmt::format("{}\n", kind);
  for (const auto& field : fields) {
    if (!names_one_event(field)) {
      key += fmt::format("{} {}\n", field.first, field.second);
    }
  }
  return key;
}

}  // namespace

async::Instant LogStorms::Storm::due() const {
  return counted > 0 ? *report_at : last_seen + storm_ends_after;
}

LogLine LogStorms::Storm::take_report() {
  auto report = std::move(*last_counted);
  report.time = async::wall_time();
  std::erase_if(report.fields, names_one_event);
  report.text =
      fmt::format("{} more like this, the last: {}", std::exchange(counted, 0), report.text);
  return report;
}

bool LogStorms::admit(std::string_view kind, const LogLine& line, async::Instant now) {
  auto key = storm_key(kind, line.fields);
  if (storms_.size() >= most_storms && !storms_.contains(key)) {
    key.clear();
  }
  auto& storm = storms_[key];
  if (storm.counted == 0 && storm.due() <= now) {
    storm = Storm{};
  }
  storm.last_seen = now;
  const bool in_full = storm.logged < lines_in_full;
  if (in_full) {
    ++storm.logged;
  } else {
    ++storm.counted;
    storm.last_counted = line;
    storm.report_at = storm.report_at.value_or(now + first_report_after);
  }
  look_again_by(storm.due());
  return in_full;
}

std::vector<LogLine> LogStorms::take_due(async::Instant now) {
  std::vector<LogLine> reports;
  if (!next_due_ || now < *next_due_) {
    return reports;
  }
  next_due_.reset();
  for (auto entry = storms_.begin(); entry != storms_.end();) {
    auto& storm = entry->second;
    if (storm.counted > 0 && storm.due() <= now) {
      reports.push_back(storm.take_report());
      storm.report_at = now + report_interval;
    }
    if (storm.due() <= now) {
      entry = storms_.erase(entry);
    } else {
      look_again_by(storm.due());
      ++entry;
    }
  }
  return reports;
}

std::vector<LogLine> LogStorms::take_all() {
  std::vector<LogLine> reports;
  for (auto& [key, storm] : storms_) {
    if (storm.counted > 0) {
      reports.push_back(storm.take_report());
    }
  }
  return reports;
}

void LogStorms::look_again_by(async::Instant time) {
  next_due_ = std::min(time, next_due_.value_or(time));
}

}  // namespace ticktally
