#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "adapters/telemetry/log_line.hpp"

namespace ticktally {

/// The queue behind a `Log`, and the thread that writes it to standard error or hands it to the
/// host's sink. The thread starts with the first line. Thread-safe.
class LogWriter {
 public:
  using Sink = std::function<void(const LogRecord&)>;

  explicit LogWriter(LogFormat format, Sink sink = {});
  /// Writes out what is queued or counted, and gives up on that after a second.
  ~LogWriter();

  void set_format(LogFormat format);

  /// Drops the line if the queue is full. A later line says how many were dropped.
  void add(const LogLine& line);

  /// As `add`, unless `LogStorms` holds the line back for a report.
  void add_repeated(std::string_view kind, const LogLine& line);

  [[nodiscard]] std::uint64_t dropped() const;

 private:
  class Queue;

  /// The thread shares it, since a thread that is stuck in a write has to be left behind.
  std::shared_ptr<Queue> queue_;
};

}  // namespace ticktally
