#include "adapters/telemetry/metrics.hpp"

#include <prometheus/histogram.h>

#include <algorithm>

namespace ticktally {

Timings::Timings() {
  const prometheus::Histogram::BucketBoundaries seconds{
      0.001, 0.0025, 0.005, 0.01, 0.025,  0.05,   0.1,    0.25,    0.5,    1,
      2.5,   5,      10,    30,   60,     90,     120,    180,     300,    600,
      1200,  1800,   3600,  7200, 14'400, 28'800, 86'400, 259'200, 604'800};
  histogram_ = std::make_unique<prometheus::Histogram>(seconds);
}

Timings::~Timings() = default;

void Timings::observe(std::chrono::duration<double> time) {
  histogram_->Observe(std::max(time.count(), 0.0));
}

}  // namespace ticktally
