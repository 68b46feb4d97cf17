#include "adapters/telemetry/log_writer.hpp"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <climits>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include "adapters/telemetry/log_storms.hpp"
#include "core/async/signal_mask.hpp"

namespace ticktally {
namespace {

constexpr std::size_t most_queued_lines = 10'000;
constexpr std::size_t most_queued_bytes = std::size_t{2} << 20;
constexpr std::chrono::seconds closing_patience{1};
/// How often a wait for room in standard error checks whether to give up.
constexpr std::chrono::milliseconds give_up_interval{50};

/// As many whole lines as a pipe takes in one piece, so that other writers cannot split a line.
std::string_view next_piece(std::string_view lines) {
  const auto piece = lines.substr(0, PIPE_BUF);
  const auto last_end = piece.rfind('\n');
  return last_end == std::string_view::npos ? piece : piece.substr(0, last_end + 1);
}

/// Returns how many of the lines were not written. It waits in `poll`, where it can give up, and
/// not in `write`. O_NONBLOCK is no way out: it would hold for all who share standard error.
std::size_t write_to_stderr(std::string_view lines, const std::atomic<bool>& give_up) {
  while (!lines.empty() && !give_up) {
    pollfd output{.fd = STDERR_FILENO, .events = POLLOUT};
    if (poll(&output, 1, static_cast<int>(give_up_interval.count())) == 0) {
      continue;
    }
    const auto piece = next_piece(lines);
    const auto written = ::write(STDERR_FILENO, piece.data(), piece.size());
    if (written > 0) {
      lines.remove_prefix(static_cast<std::size_t>(written));
    } else if (written == 0 || (errno != EAGAIN && errno != EINTR)) {
      break;
    }
  }
  return static_cast<std::size_t>(std::count(lines.begin(), lines.end(), '\n'));
}

/// Returns how many of the lines the sink has not taken.
std::size_t write_to_sink(const LogWriter::Sink& sink, const std::vector<LogLine>& lines,
                          const std::atomic<bool>& give_up) {
  std::size_t taken = 0;
  for (auto line = lines.begin(); line != lines.end() && !give_up; ++line) {
    try {
      sink({line->level, line->text, {line->fields.begin(), line->fields.end()}});
      ++taken;
    } catch (const std::exception&) {
      // The line counts as dropped.
    }
  }
  return lines.size() - taken;
}

}  // namespace

class LogWriter::Queue : public std::enable_shared_from_this<Queue> {
 public:
  std::atomic<LogFormat> format;
  std::atomic<std::uint64_t> dropped = 0;

  /// Set before the first line.
  Sink sink;

  void add(const LogLine& line) {
    auto bytes = sizeof line + line.text.size();
    for (const auto& [name, value] : line.fields) {
      bytes += value.size();
    }
    const std::scoped_lock lock{mutex_};
    if (lines_.size() >= most_queued_lines || bytes_ + bytes > most_queued_bytes) {
      ++dropped;
    } else {
      lines_.emplace_back(line).format = format;
      bytes_ += bytes;
    }
    wake_thread();
  }

  bool admit(std::string_view kind, const LogLine& line) {
    const std::scoped_lock lock{mutex_};
    const auto due = storms_.next_due();
    const bool admitted = storms_.admit(kind, line, std::chrono::steady_clock::now());
    if (storms_.next_due() != due) {
      wake_thread();
    }
    return admitted;
  }

  void close() {
    std::unique_lock lock{mutex_};
    if (!thread_.joinable()) {
      return;
    }
    closing_ = true;
    changed_.notify_all();
    const auto ended = [this] { return ended_; };
    changed_.wait_for(lock, closing_patience, ended);
    give_up_ = true;
    if (sink) {
      changed_.wait(lock, ended);  // The host may destroy what the sink uses once this returns.
    }
    if (changed_.wait_for(lock, 4 * give_up_interval, ended)) {
      thread_.join();
    } else {
      // A write can block in spite of `poll`, as on a disk that hangs.
      thread_.detach();
    }
  }

 private:
  void wake_thread() {
    if (!thread_.joinable()) {
      try {
        thread_ = std::thread{[self = shared_from_this()] { self->run(); }};
      } catch (const std::system_error&) {
        // The process is out of threads. The lines wait, and the next one tries again.
      }
    }
    changed_.notify_all();
  }

  void run() {
    async::block_signals();
    std::unique_lock lock{mutex_};
    while (!ended_) {
      wait_for_work(lock);
      const bool last_round = closing_;
      auto lines = std::exchange(lines_, {});
      bytes_ = 0;
      const auto reports =
          last_round ? storms_.take_all() : storms_.take_due(std::chrono::steady_clock::now());
      const std::uint64_t dropped_so_far = dropped;
      lock.unlock();
      lines.insert(lines.end(), reports.begin(), reports.end());
      dropped += write(lines);
      report_drops(dropped_so_far);
      lock.lock();
      ended_ = last_round;
    }
    changed_.notify_all();
  }

  /// Returns how many of the lines were not written.
  std::size_t write(const std::vector<LogLine>& lines) const {
    if (sink) {
      return write_to_sink(sink, lines, give_up_);
    }
    std::string text;
    for (const auto& line : lines) {
      text += line.formatted(line.format.value_or(format));
    }
    return write_to_stderr(text, give_up_);
  }

  /// May return early.
  void wait_for_work(std::unique_lock<std::mutex>& lock) {
    if (closing_ || !lines_.empty()) {
      return;
    }
    if (const auto due = storms_.next_due()) {
      changed_.wait_until(lock, *due);
    } else {
      changed_.wait(lock);
    }
  }

  void report_drops(std::uint64_t total) {
    if (total == reported_drops_) {
      return;
    }
    const auto text = fmt::format("{} log lines were dropped: {} did not take them",
                                  total - reported_drops_, sink ? "the sink" : "standard error");
    if (write({LogLine{LogLevel::error, {}, text}}) == 0) {
      reported_drops_ = total;
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<LogLine> lines_;
  std::size_t bytes_ = 0;
  LogStorms storms_;
  bool closing_ = false;
  bool ended_ = false;
  std::thread thread_;

  // These two need no lock: the first is atomic, and only the thread uses the second.
  std::atomic<bool> give_up_ = false;
  std::uint64_t reported_drops_ = 0;
};

LogWriter::LogWriter(LogFormat format, Sink sink) : queue_(std::make_shared<Queue>()) {
  queue_->sink = std::move(sink);
  set_format(format);
}

LogWriter::~LogWriter() {
  queue_->close();
}

void LogWriter::set_format(LogFormat format) {
  queue_->format = format;
}

void LogWriter::add(const LogLine& line) {
  queue_->add(line);
}

void LogWriter::add_repeated(std::string_view kind, const LogLine& line) {
  if (queue_->admit(kind, line)) {
    queue_->add(line);
  }
}

std::uint64_t LogWriter::dropped() const {
  return queue_->dropped;
}

}  // namespace ticktally
