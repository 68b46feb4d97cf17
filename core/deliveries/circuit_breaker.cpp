#include "core/deliveries/circuit_breaker.hpp"

#include <algorithm>

#include "core/deliveries/retry.hpp"

namespace ticktally {
namespace {

using namespace std::chrono_literals;

/// Failures for this many timers, with no success between, are taken for the destination's.
constexpr std::size_t failures_that_trip = 10;

}  // namespace

async::Instant CircuitBreaker::blocked_until() const {
  return tripped() ? std::max(next_probe_, rest_until_) : rest_until_;
}

// A probe that hangs delays the next one by the backoff, and no longer.
bool CircuitBreaker::starting(async::Instant now) {
  next_probe_ = now + backoff_;
  return tripped();
}

void CircuitBreaker::ended(const Outcome& outcome, const std::string& id, bool probe,
                           async::Instant now) {
  using enum Outcome::Kind;
  if (outcome.kind == rejected || outcome.again_in) {
    // It says nothing of the destination, so another delivery probes at once.
    next_probe_ = probe ? now : next_probe_;
    return;
  }
  untried_ = false;
  by_failures_ = outcome.kind == failed;
  if (outcome.kind == delivered) {
    failed_probes_ = 0;
    failed_ids_.clear();
  } else if (outcome.login_refused) {
    trip(2s, 5min, probe, now);
  } else if (outcome.kind == unreachable) {
    trip(200ms, longest_backoff_, probe, now);
  } else {
    if (failed_ids_.size() < failures_that_trip) {
      failed_ids_.insert(id);
    }
    if (failed_ids_.size() == failures_that_trip) {
      // Not longer: a server that greylists fails every first attempt, and wants a second.
      trip(100ms, 1s, probe, now);
    } else if (probe) {
      failed_probes_ = 0;
    }
  }
}

void CircuitBreaker::rest_until(async::Instant time) {
  rest_until_ = std::max(rest_until_, time);
}

// Deliveries that were under way together fail together, and count as one failure.
void CircuitBreaker::trip(Duration first, Duration longest, bool probe, async::Instant now) {
  if (probe || failed_probes_ == 0) {
    backoff_ = retry_delay({.first = first, .max = longest}, ++failed_probes_, 0);
    next_probe_ = now + backoff_;
  }
}

}  // namespace ticktally
