#include "runtime/api/timer_sets.hpp"

#include <algorithm>
#include <unordered_set>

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
  auto& batcher = writers_.try_emplace(key, *this).first->second.batcher;
  return batcher.add({&rule, std::move(request)}).due.future();
}

async::Task<> TimerSets::write_alone(Waiting one) {
  try {
    one.due.set(co_await actors::set_timer(*one.rule, std::move(one.request)));
  } catch (const Error& error) {
    one.due.fail(error);
  }
}

// Under load, a recent answer spares each batch a round trip. Counted from when it was asked for,
// it is never behind Redis's clock, so no timer is early.
async::Task<Time> TimerSets::redis_time(actors::RuleContext& rule, bool may_estimate) {
  constexpr Duration recent{20};
  const auto now = scope_.clock().now();
  if (may_estimate && now - asked_ < recent) {
    co_return told_ + std::chrono::ceil<Duration>(now - asked_);
  }
  told_ = co_await rule.timers.now();
  asked_ = now;
  co_return told_;
}

async::Task<> TimerSets::start_some(std::deque<Waiting>& waiting, async::Semaphore& room) {
  auto permit = co_await room.acquire();
  auto* rule = waiting.front().rule;
  std::vector<TimerRequest> requests;
  std::vector<async::Promise<std::optional<Time>>> promises;
  // Of two requests with one id, a batch would make only the later.
  std::unordered_set<std::string> ids;
  for (; !waiting.empty() && waiting.front().rule == rule &&
         ids.insert(waiting.front().request.id).second;
       waiting.pop_front()) {
    requests.push_back(std::move(waiting.front().request));
    promises.push_back(std::move(waiting.front().due));
  }
  scope_.spawn(write_some(rule, std::move(requests), std::move(promises), std::move(permit)));
}

async::Task<> TimerSets::write_some(actors::RuleContext* rule, std::vector<TimerRequest> requests,
                                    std::vector<async::Promise<std::optional<Time>>> promises,
                                    async::Semaphore::Permit /*permit*/) {
  std::vector<async::Task<>> retries;
  try {
    // A time that is a little ahead could pass over a cron line's next occurrence.
    const bool may_estimate =
        requests.size() > 1 &&
        std::ranges::all_of(requests, [](const auto& one) { return one.in || one.at; });
    const auto now = co_await redis_time(*rule, may_estimate);
    const auto dues = co_await actors::set_timers(*rule, requests, now);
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
