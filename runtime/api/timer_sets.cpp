#include "runtime/api/timer_sets.hpp"

#include <algorithm>

#include "actors/timers/timer_commands.hpp"
#include "adapters/redis/client/client.hpp"
#include "core/async/all.hpp"
#include "core/text/hash.hpp"

namespace ticktally::api {

async::Future<std::optional<Time>> TimerSets::set(actors::RuleContext& rule, TimerRequest request) {
  // The keys of one partition lie on any masters.
  if (rule.keys && !rule.redis.spans_slots()) {
    Waiting alone{&rule, std::move(request)};
    auto due = alone.due.future();
    scope_.spawn(write_alone(std::move(alone)));
    return due;
  }
  const int partition = rule.redis.spans_slots() ? 0 : partition_of(request.id, redis::partitions);
  const std::pair key{rule.name, partition};
  auto& batcher = batchers_.try_emplace(key, scope_, write_some).first->second;
  return batcher.add({&rule, std::move(request)}).due.future();
}

async::Task<> TimerSets::write_alone(Waiting one) {
  try {
    one.due.set(co_await actors::set_timer(*one.rule, std::move(one.request)));
  } catch (const Error& error) {
    one.due.fail(error);
  }
}

async::Task<> TimerSets::write_some(std::deque<Waiting>& waiting) {
  auto* rule = waiting.front().rule;
  std::vector<TimerRequest> requests;
  std::vector<async::Promise<std::optional<Time>>> promises;
  // Of two requests with one id, a batch would make only the later.
  for (; !waiting.empty() && waiting.front().rule == rule &&
         std::ranges::count(requests, waiting.front().request.id, &TimerRequest::id) == 0;
       waiting.pop_front()) {
    requests.push_back(std::move(waiting.front().request));
    promises.push_back(std::move(waiting.front().due));
  }
  std::vector<async::Task<>> retries;
  try {
    const auto dues = co_await actors::set_timers(*rule, requests);
    for (std::size_t i = 0; i < dues.size(); ++i) {
      promises[i].set(dues[i]);
    }
  } catch (const Error& error) {
    // Unless Redis is down, the cause may be one timer, which must not fail the others.
    const bool each = requests.size() > 1 && !rule->redis.outage().reason();
    for (std::size_t i = 0; i < requests.size(); ++i) {
      if (each) {
        retries.push_back(write_alone({rule, std::move(requests[i]), promises[i]}));
      } else {
        promises[i].fail(error);
      }
    }
  }
  co_await async::all(std::move(retries));
}

}  // namespace ticktally::api
