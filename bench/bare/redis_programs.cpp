#include <fmt/core.h>

#include <future>

#include "bench/bare/bare.hpp"
#include "bench/stream_consumer.hpp"
#include "bench/timers.hpp"
#include "tests/support/socket.hpp"
#include "tests/support/utc.hpp"

namespace ticktally::bench {
namespace {

constexpr int timers_per_round = 500;
constexpr auto bare_stream = "events";
constexpr auto bare_prefix = "cart:";
constexpr std::int64_t year_ms = std::int64_t{365} * 24 * test::hour_ms;

void append_command(std::string& wire, const test::RedisCommand& command) {
  wire += fmt::format("*{}\r\n", command.size());
  for (const auto& word : command) {
    wire += fmt::format("${}\r\n{}\r\n", word.size(), word);
  }
}

/// The command's start, and then the words of each timer in the round that begins at `first`.
test::RedisCommand for_round(
    test::RedisCommand command, const Timers& timers, int first,
    const std::function<test::RedisCommand(const std::string& id)>& words) {
  for (int i = first; i < std::min(first + timers_per_round, timers.count); ++i) {
    std::ranges::move(words(timers.id(i)), std::back_inserter(command));
  }
  return command;
}

test::RedisCommand index_round(const Timers& timers, int first, std::int64_t due_ms) {
  // The engine's partitions, which keep the sorted sets as shallow as its own.
  constexpr int sets = 16;
  return for_round({"ZADD", fmt::format("due:{}", first / timers_per_round % sets)}, timers, first,
                   [&](const std::string& id) {
                     return test::RedisCommand{std::to_string(due_ms), id};
                   });
}

void store_index(const Bench& bench, const Timers& timers) {
  auto client = bench.redis.client();
  for (int first = 0; first < timers.count; first += timers_per_round) {
    client.call(index_round(timers, first, timers.due_ms));
  }
}

std::string burst_commands(const Timers& timers, bool with_keys) {
  const auto next_due = timers.due_ms + year_ms;
  const auto due = test::utc_text(timers.due_ms);
  const std::string event(32, 'e');
  std::string wire;
  append_command(wire, {"CLIENT", "REPLY", "OFF"});
  for (int first = 0; first < timers.count; first += timers_per_round) {
    if (with_keys) {
      append_command(wire, for_round({"EXISTS"}, timers, first, [](const std::string& id) {
                       return test::RedisCommand{bare_prefix + id};
                     }));
    }
    append_command(wire, index_round(timers, first, next_due));
    for (int i = first; i < std::min(first + timers_per_round, timers.count); ++i) {
      if (with_keys) {
        append_command(wire, {"SET", bare_prefix + timers.id(i), timers.data, "NX", "PXAT",
                              std::to_string(next_due)});
      }
      append_command(wire, {"XADD", bare_stream, "*", "event", event, "rule", "cart", "id",
                            timers.id(i), "due", due, "attempt", "1", "data", timers.data});
    }
  }
  return wire;
}

/// Sets the timers ahead, and returns the commands of their burst as they fall due.
std::string prepare_burst(Bench& bench, Timers& timers, bool with_keys) {
  std::string wire;
  bench.set_ahead(timers.count * std::chrono::microseconds{15}, [&](std::int64_t due_ms) {
    timers.due_ms = due_ms;
    store_index(bench, timers);
    if (with_keys) {
      timers.set_keys(bench.redis, bare_prefix);
    }
    wire = burst_commands(timers, with_keys);
  });
  sleep_until(timers.due_ms + 1);
  return wire;
}

}  // namespace

Readings bare_consumed_burst(Bench& bench, int count, const EventWork& work) {
  Timers timers{.count = count};
  const auto wire = prepare_burst(bench, timers, false);
  const auto socket = test::Socket::connect(bench.redis.port());
  const Meter meter{bench.redis, {}};
  const auto sending = std::async(std::launch::async, [&] { return socket.send(wire); });
  const auto arrivals = consume_stream(bench.redis, bare_stream, timers.count, work);
  auto readings = meter.throughput(timers.count);
  timers.check_arrivals(arrivals);
  return readings;
}

Readings bare_watched_burst(Bench& bench) {
  Timers timers{.count = bench.settings.burst};
  const auto subscriber = test::Socket::connect(bench.redis.port());
  subscriber.send(fmt::format("PSUBSCRIBE __keyspace@0__:{}*\r\n", bare_prefix));
  const auto wire = prepare_burst(bench, timers, true);
  bench.redis.call({"CONFIG", "SET", "notify-keyspace-events", "Kg$xeh"});
  const auto socket = test::Socket::connect(bench.redis.port());
  const Meter meter{bench.redis, {}};
  const auto listening = std::async(std::launch::async, [&] {
    while (!subscriber.receive().empty()) {
    }
  });
  socket.send(wire + "CLIENT REPLY ON\r\n");
  const bool answered = socket.receive() == "+OK\r\n";
  auto readings = meter.throughput(timers.count);
  subscriber.shut_down();
  require(answered && bench.redis.call({"XLEN", bare_stream}).integer == timers.count,
          "an event for each key");
  timers.due_ms += year_ms;
  timers.check_keys(bench.redis, bare_prefix);
  return readings;
}

Readings bare_memory(Bench& bench, bool records) {
  constexpr int records_per_hash = 100;
  const auto timers = far_off(bench.settings.stored);
  const auto before = static_cast<double>(used_memory(bench.redis));
  store_index(bench, timers);
  // As long as the engine's record, which has the timer's calendar before its data.
  const auto record = std::string(10, 'c') + timers.data;
  for (int i = 0; records && i < timers.count; ++i) {
    bench.redis.call(
        {"HSET", fmt::format("timers:{}", i / records_per_hash), timers.id(i), record});
  }
  return {{"memory each", "B",
           (static_cast<double>(used_memory(bench.redis)) - before) / timers.count}};
}

}  // namespace ticktally::bench
