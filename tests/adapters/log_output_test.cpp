#include <array>
#include <filesystem>
#include <optional>
#include <set>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#include <boost/test/unit_test.hpp>
#include <nlohmann/json.hpp>

#include "adapters/telemetry/log.hpp"
#include "tests/support/wait.hpp"

BOOST_AUTO_TEST_SUITE(log_output_test)

using namespace ticktally;

namespace {

/// A log whose standard error is a pipe, which is read only when the test says so.
struct PipedLog {
  PipedLog() {
    std::array<int, 2> ends{};
    BOOST_REQUIRE(pipe(ends.data()) == 0);
    reading_end = ends[0];
    fcntl(reading_end, F_SETFL, O_NONBLOCK);
    dup2(ends[1], STDERR_FILENO);
    close(ends[1]);
  }

  ~PipedLog() {
    log.reset();
    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);
    close(reading_end);
  }

  /// All that the log has written so far.
  const std::string& output() {
    std::array<char, 65536> buffer{};
    for (ssize_t size = 0; (size = read(reading_end, buffer.data(), buffer.size())) > 0;) {
      text.append(buffer.data(), static_cast<std::size_t>(size));
    }
    return text;
  }

  bool shows(const std::string& words) {
    return test::eventually([&] { return output().find(words) != std::string::npos; });
  }

  std::size_t count(const std::string& words) {
    std::size_t found = 0;
    for (auto at = output().find(words); at != std::string::npos; at = text.find(words, at + 1)) {
      ++found;
    }
    return found;
  }

  void flood(std::size_t lines, std::size_t bytes) const {
    for (std::size_t line = 0; line < lines; ++line) {
      log->info("flood " + std::string(bytes, 'x'));
    }
  }

  int real_stderr = dup(STDERR_FILENO);
  int reading_end = -1;
  std::string text;
  std::optional<Log> log{EngineConfig{}};
};

using Threads = std::set<std::filesystem::path>;

/// A thread that was joined can stay listed for a moment, so a bare count would not do.
Threads threads_besides(const Threads& known) {
  Threads threads(std::filesystem::directory_iterator{"/proc/self/task"}, {});
  std::erase_if(threads, [&](const auto& thread) { return known.contains(thread); });
  return threads;
}

}  // namespace

BOOST_FIXTURE_TEST_CASE(a_text_line_has_time_level_fields_and_escaped_text, PipedLog) {
  log->with("rule", "trial").with("id", "4\n2").warning("it\tfailed");
  log.reset();
  auto time = output().substr(0, 24);
  for (auto& c : time) {
    c = c >= '0' && c <= '9' ? '0' : c;
  }
  BOOST_TEST(time == "0000-00-00T00:00:00.000Z");
  BOOST_TEST(output().substr(24) == " warning rule trial, id 4\\x0a2: it\\x09failed\n");
}

BOOST_FIXTURE_TEST_CASE(configure_changes_the_level_and_format_of_every_copy, PipedLog) {
  const auto copy = log->with("rule", "trial");
  copy.write(LogLevel::debug, "hidden");
  log->configure({.log_level = LogLevel::debug, .log_format = LogFormat::json});
  copy.write(LogLevel::debug, "a\nb");
  BOOST_TEST(shows(R"(Z","level":"debug","message":"a\nb","rule":"trial"})"));
  BOOST_TEST(nlohmann::json::parse(output()).contains("time"));
}

BOOST_FIXTURE_TEST_CASE(a_long_line_is_cut, PipedLog) {
  log->with("id", std::string(100'000, 'i')).info(std::string(100'000, 't'));
  BOOST_TEST(shows("t...\n"));
  BOOST_TEST(output().size() < 6000U);
}

BOOST_FIXTURE_TEST_CASE(lines_that_nobody_reads_are_dropped_and_then_counted, PipedLog) {
  flood(25'000, 1);
  const auto dropped = log->dropped();
  BOOST_TEST(dropped > 0U);
  // The pipe may have stalled the thread before or after the first drop, so there can be two
  // counts.
  const auto reported = [&] {
    std::size_t sum = 0;
    const std::string before = "Z error ";
    for (auto at = output().find(before); at != std::string::npos; at = text.find(before, at + 1)) {
      sum += std::stoul(text.substr(at + before.size(), 10));
    }
    return sum;
  };
  BOOST_TEST(test::eventually([&] { return reported() == dropped; }));
  BOOST_TEST(shows("log lines were dropped"));
  BOOST_TEST(test::eventually([&] { return count("flood") + dropped == 25'000; }));
}

BOOST_FIXTURE_TEST_CASE(the_queue_is_bounded_in_bytes_too, PipedLog) {
  flood(2000, 4000);
  BOOST_TEST(log->dropped() > 0U);
}

BOOST_FIXTURE_TEST_CASE(the_thread_starts_on_demand_and_ends_though_the_pipe_is_full, PipedLog) {
  const auto earlier = threads_besides({});
  flood(1000, 1000);
  BOOST_TEST(threads_besides(earlier).size() == 1U);
  log.reset();
  BOOST_TEST(test::eventually([&] { return threads_besides(earlier).empty(); }));
  BOOST_TEST((fcntl(STDERR_FILENO, F_GETFL) & O_NONBLOCK) == 0);
}

BOOST_FIXTURE_TEST_CASE(a_closed_pipe_only_loses_lines, PipedLog) {
  close(std::exchange(reading_end, -1));
  flood(3, 1);
  BOOST_TEST(test::eventually([&] { return log->dropped() == 3; }));
}

BOOST_FIXTURE_TEST_CASE(a_storm_is_reported_when_the_log_ends, PipedLog) {
  for (int id = 1; id <= 100; ++id) {
    log->with("id", std::to_string(id)).repeated(LogLevel::warning, "k", fmt::format("no {}", id));
  }
  log.reset();
  BOOST_TEST(count("\n") == 6U);
  BOOST_TEST(output().ends_with(" warning 95 more like this, the last: no 100\n"));
}

BOOST_FIXTURE_TEST_CASE(a_storm_is_reported_though_no_more_lines_come, PipedLog) {
  for (int line = 0; line < 7; ++line) {
    log->repeated(LogLevel::warning, "k", "no");
  }
  BOOST_TEST(shows("2 more like this"));
}

BOOST_FIXTURE_TEST_CASE(a_recurring_error_is_logged_once, PipedLog) {
  for (const auto* error : {"one", "another", "one"}) {
    log->recurring(error);
  }
  log.reset();
  BOOST_TEST(count("\n") == 2U);
}

BOOST_AUTO_TEST_SUITE_END()
