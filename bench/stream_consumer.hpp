#pragma once

#include <functional>
#include <string>
#include <vector>

#include "bench/timers.hpp"

namespace ticktally::bench {

/// What a consumer does with some events before it acknowledges them. It is told how many they are.
using EventWork = std::function<void(int events)>;

/// Reads `count` events from the start of the stream `key`, as the one consumer of a new group, and
/// acknowledges each. Throws if 30 seconds pass without an event.
std::vector<Arrival> consume_stream(const test::RedisServer& redis, const std::string& key,
                                    int count, const EventWork& work = {});

}  // namespace ticktally::bench
