#include "bench/stream_consumer.hpp"

#include "tests/support/require.hpp"
#include "tests/support/utc.hpp"

namespace ticktally::bench {
namespace {

const std::string& timer_id_in(const std::vector<test::RedisReply>& fields) {
  std::size_t name = 0;
  while (fields.at(name).text != "id") {
    name += 2;
  }
  return fields.at(name + 1).text;
}

}  // namespace

std::vector<Arrival> consume_stream(const test::RedisServer& redis, const std::string& key,
                                    int count, const EventWork& work) {
  const std::string group = "bench";
  const test::RedisCommand read{"XREADGROUP", "GROUP", group,     "only", "COUNT", "1000",
                                "BLOCK",      "0",     "STREAMS", key,    ">"};
  auto client = redis.client();
  client.call({"XGROUP", "CREATE", key, group, "0", "MKSTREAM"});
  std::vector<Arrival> arrivals;
  arrivals.reserve(count);
  client.send({read});
  while (std::ssize(arrivals) < count) {
    const auto reply = client.read();
    const auto now = test::now_ms();
    const auto& entries = reply.elements.at(0).elements.at(1).elements;
    std::vector<test::RedisCommand> commands{{"XACK", key, group}};
    for (const auto& entry : entries) {
      commands.front().push_back(entry.elements.at(0).text);
      arrivals.push_back({timer_id_in(entry.elements.at(1).elements), now});
    }
    if (work) {
      work(static_cast<int>(entries.size()));
    }
    if (std::ssize(arrivals) < count) {
      commands.push_back(read);
    }
    client.send(commands);
    test::require(client.read().integer == std::ssize(entries), "every event to be acknowledged");
  }
  return arrivals;
}

}  // namespace ticktally::bench
