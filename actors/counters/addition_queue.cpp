#include "actors/counters/addition_queue.hpp"

namespace ticktally::actors {
namespace {

constexpr std::size_t most_waiting_steps = 200'000;
constexpr auto too_many_steps = "too many steps are waiting for Redis";
/// After a write has failed this slowly, those behind it would only wait as long again.
constexpr std::chrono::seconds longest_silence{5};

}  // namespace

void AdditionQueue::Request::finish(const char* reason) {
  if (answer.failures.size() < asked) {
    answer.failures.resize(asked, Error{Fault::unavailable, reason});
  }
  promise.set(std::move(answer));
}

async::Future<Added> AdditionQueue::add(std::vector<redis::Addition> additions) {
  const auto asked = additions.size();
  std::size_t admitted = 0;
  while (admitted < asked && waiting_steps_ <= most_waiting_steps) {
    waiting_steps_ += additions[admitted++].steps.size();
  }
  additions.resize(admitted);
  Request request{std::move(additions), asked};
  auto future = request.promise.future();
  if (admitted == 0) {
    request.finish(too_many_steps);
  } else {
    requests_.add(std::move(request));
  }
  return future;
}

async::Task<> AdditionQueue::write_some(std::deque<Request>& open) {
  const CounterWrite under_way{counter_};
  if (under_way.is_refused()) {
    co_return refuse_all(open, CounterWrite::refusal);
  }
  MergedWrite write;
  const auto steps = fill(write, open);
  const auto began = scope_.clock().now();
  auto failures = co_await write.send(counter_.store);
  std::size_t taken = 0;
  for (std::size_t i = 0; i < failures.size(); ++i) {
    taken += failures[i] ? 0 : steps[i];
  }
  counter_.metrics.steps += taken;
  for (auto& failure : failures) {
    auto& oldest = open.front();
    oldest.answer.failures.push_back(std::move(failure));
    if (oldest.answer.failures.size() == oldest.additions.size()) {
      oldest.finish(too_many_steps);
      open.pop_front();
    }
  }
  if (taken == 0 && scope_.clock().now() - began > longest_silence) {
    refuse_all(open, too_many_steps);
  }
}

/// Returns how many steps each addition had.
std::vector<std::size_t> AdditionQueue::fill(MergedWrite& write, std::deque<Request>& open) {
  std::vector<std::size_t> steps;
  for (auto& [additions, asked, promise, answer] : open) {
    for (auto next = answer.failures.size(); next < additions.size(); ++next) {
      if (write.full()) {
        return steps;
      }
      waiting_steps_ -= steps.emplace_back(additions[next].steps.size());
      write.add(std::move(additions[next]));
    }
  }
  return steps;
}

void AdditionQueue::refuse_all(std::deque<Request>& open, const char* reason) {
  for (auto& request : std::exchange(open, {})) {
    request.finish(reason);
  }
  waiting_steps_ = 0;
}

}  // namespace ticktally::actors
