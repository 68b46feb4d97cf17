#include "adapters/telemetry/log.hpp"

#include <atomic>
#include <chrono>
#include <mutex>
#include <set>

#include "adapters/telemetry/log_writer.hpp"

namespace ticktally {

struct Log::Shared {
  explicit Shared(const EngineConfig& config)
      : level(config.log_level), writer(config.log_format, config.log_sink) {}

  std::atomic<LogLevel> level;
  LogWriter writer;

  std::mutex mutex;
  /// What `recurring` has logged, and since when.
  std::set<std::string> recent;
  std::chrono::steady_clock::time_point since;
};

Log::Log(const EngineConfig& config) : shared_(std::make_shared<Shared>(config)) {}

void Log::configure(const EngineConfig& config) const {
  shared_->level = config.log_level;
  shared_->writer.set_format(config.log_format);
}

Log Log::with(const char* field, std::string value) const {
  Log log = *this;
  log.fields_.emplace_back(field, std::move(value));
  return log;
}

bool Log::shows(LogLevel level) const {
  return level >= shared_->level.load(std::memory_order_relaxed);
}

void Log::write(LogLevel level, std::string_view text) const {
  if (shows(level)) {
    shared_->writer.add({level, fields_, text});
  }
}

void Log::repeated(LogLevel level, std::string_view kind, std::string_view text) const {
  if (shows(level)) {
    shared_->writer.add_repeated(kind, {level, fields_, text});
  }
}

void Log::recurring(std::string_view text) const {
  if (!shows(LogLevel::error)) {
    return;
  }
  constexpr std::size_t most_lines = 100;
  const LogLine line{LogLevel::error, fields_, text};
  const auto now = std::chrono::steady_clock::now();
  const std::scoped_lock lock{shared_->mutex};
  if (now - shared_->since > std::chrono::minutes{1}) {
    shared_->since = now;
    shared_->recent.clear();
  }
  if (shared_->recent.size() < most_lines && shared_->recent.insert(line.message()).second) {
    shared_->writer.add(line);
  }
}

std::uint64_t Log::dropped() const {
  return shared_->writer.dropped();
}

}  // namespace ticktally
