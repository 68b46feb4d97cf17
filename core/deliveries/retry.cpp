#include "core/deliveries/retry.hpp"

#include <algorithm>
#include <cmath>

namespace ticktally {

Duration retry_delay(const RetryPolicy& policy, int failures, double jitter) {
  // In floating point, many doublings saturate where an integer would overflow.
  const double doubled =
      std::ldexp(static_cast<double>(policy.first.count()), std::max(failures, 1) - 1);
  const double full = std::min(doubled, static_cast<double>(policy.max.count()));
  return Duration{std::llround(full * (1 - jitter / 4))};
}

std::optional<Duration> next_attempt_in(const RetryPolicy& policy, int attempt,
                                        const Outcome& outcome, double jitter) {
  if (outcome.kind == Outcome::Kind::rejected || attempt >= policy.attempts) {
    return std::nullopt;
  }
  return outcome.again_in.value_or(
      std::max(retry_delay(policy, attempt, jitter), outcome.retry_after));
}

}  // namespace ticktally
