#include "actors/deliveries/destination.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ticktally::actors {

void Destination::GiveBack::operator()(std::size_t* count) const {
  std::unique_lock lock{destination->mutex_};
  --*count;
  destination->serve(lock);
}

Destination::Ticket Destination::take(std::size_t& count) {
  ++count;
  return Ticket{&count, GiveBack{shared_from_this()}};
}

Duration Destination::blocked_for(bool fresh) {
  constexpr Duration head_start{20};
  const std::scoped_lock lock{mutex_};
  const auto now = clock_.now();
  auto until = breaker_.blocked_until();
  if (breaker_.tripped()) {
    last_held_back_ = now;
    until += fresh ? Duration::zero() : head_start;
  }
  return std::chrono::ceil<Duration>(std::max(until, now) - now);
}

bool Destination::probes_with_newest(bool fresh) {
  const std::scoped_lock lock{mutex_};
  probed_with_newest_ = fresh || !probed_with_newest_;
  return breaker_.suspects_deliveries() && probed_with_newest_;
}

bool Destination::holds_back() const {
  const std::scoped_lock lock{mutex_};
  return breaker_.tripped() && clock_.now() - last_held_back_ < std::chrono::seconds{5};
}

async::Future<std::vector<Destination::Ticket>> Destination::reserve() {
  std::unique_lock lock{mutex_};
  auto future = wanting_tickets_.emplace_back().future();
  serve(lock);
  return future;
}

async::Future<Destination::Slot> Destination::start(std::size_t shard) {
  std::unique_lock lock{mutex_};
  auto& waiting = wanting_slots_[shard];
  // While every slot is held for long, those who have given up must not pile up.
  while (!waiting.empty() && waiting.front().abandoned()) {
    waiting.pop_front();
  }
  auto future = waiting.emplace_back().future();
  serve(lock);
  return future;
}

void Destination::ended(const Slot& slot, const Outcome& outcome, const std::string& id) {
  const std::scoped_lock lock{mutex_};
  const auto now = clock_.now();
  window_.delivery_ended(now);
  breaker_.ended(outcome, id, slot.probe, now);
}

void Destination::rest_for(Duration time) {
  std::unique_lock lock{mutex_};
  breaker_.rest_until(clock_.now() + time);
  serve(lock);
}

void Destination::leasing_took(Duration time) {
  const std::scoped_lock lock{mutex_};
  window_.leasing_took(time);
}

LeaseWindow Destination::window() const {
  const std::scoped_lock lock{mutex_};
  return window_;
}

std::size_t Destination::share_of_room(async::Instant now) const {
  const auto unstarted = tickets_ - std::min(tickets_, sending_);
  if (breaker_.tripped()) {
    return unstarted == 0 && sending_ < limits.concurrency ? 1 : 0;
  }
  auto ahead = limits.batched ? 0 : window_.ahead(now);
  auto most = limits.concurrency + ahead;
  if (limits.per_second > 0) {
    const std::chrono::duration<double> lead = window_.lead();
    const auto paced = static_cast<std::size_t>(std::ceil(limits.per_second * lead.count()));
    ahead = std::min(ahead, paced);
    most = std::min(most, sending_ + paced);
  }
  const auto room = most - std::min(most, tickets_);
  // While the destination has enough to go on with, room gathers for a larger lease.
  if (unstarted > 0 && room < ahead / 2) {
    return 0;
  }
  return std::min(room, std::max({most / wanting_tickets_.size(), ahead / 2, std::size_t{1}}));
}

void Destination::serve(std::unique_lock<std::mutex>& lock) {
  const auto now = clock_.now();
  const auto blocked = [&] { return now < breaker_.blocked_until(); };
  std::vector<std::pair<async::Promise<Slot>, Slot>> slots;
  while (!wanting_slots_.empty() && (blocked() || sending_ < limits.concurrency)) {
    auto next = wanting_slots_.upper_bound(last_shard_);
    next = next == wanting_slots_.end() ? wanting_slots_.begin() : next;
    auto& waiting = next->second;
    if (!waiting.front().abandoned()) {
      last_shard_ = next->first;
      auto slot = blocked() ? Slot{} : Slot{take(sending_), breaker_.starting(now)};
      slots.emplace_back(std::move(waiting.front()), std::move(slot));
    }
    waiting.pop_front();
    if (waiting.empty()) {
      wanting_slots_.erase(next);
    }
  }
  std::vector<std::pair<async::Promise<std::vector<Ticket>>, std::vector<Ticket>>> shares;
  for (; !wanting_tickets_.empty(); wanting_tickets_.pop_front()) {
    if (wanting_tickets_.front().abandoned()) {
      continue;
    }
    std::vector<Ticket> share(blocked() ? 0 : share_of_room(now));
    if (share.empty() && !blocked()) {
      break;
    }
    std::generate(share.begin(), share.end(), [this] { return take(tickets_); });
    shares.emplace_back(std::move(wanting_tickets_.front()), std::move(share));
  }
  // What nobody takes any more is given back, which locks again.
  lock.unlock();
  for (auto& [promise, slot] : slots) {
    promise.set(std::move(slot));
  }
  for (auto& [promise, share] : shares) {
    promise.set(std::move(share));
  }
}

}  // namespace ticktally::actors
