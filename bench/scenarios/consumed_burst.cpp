#include "bench/bare/bare.hpp"
#include "bench/beanstalkd.hpp"
#include "bench/graphile.hpp"
#include "bench/stream_job.hpp"

namespace ticktally::bench {
namespace {

Readings consume_from_engine(Bench& bench) {
  StreamJob job{bench, Kind::keyless};
  const auto readings = job.consumed_burst(bench.settings.burst);
  return readings + job.finish();
}

Readings consume_from_beanstalkd(Bench& bench) {
  Beanstalkd beanstalkd{bench.persistence};
  Timers jobs{.count = bench.settings.burst};
  bench.set_ahead(jobs.count * std::chrono::microseconds{25}, [&](std::int64_t due_ms) {
    jobs.due_ms = due_ms;
    beanstalkd.put(jobs);
  });
  sleep_until(jobs.due_ms);
  const Meter meter{bench.redis, {beanstalkd.cpu(), cpu_of("consumer", CLOCK_THREAD_CPUTIME_ID)}};
  const auto arrivals =
      beanstalkd.reserve_and_release(jobs.count, bench.settings.beanstalkd_window);
  auto readings = meter.throughput(jobs.count);
  jobs.check_arrivals(arrivals);
  beanstalkd.check_delayed(jobs.count);
  return readings;
}

void run_consumed_burst(Bench& bench) {
  const std::vector<std::string> peers{"beanstalkd", "graphile-worker"};
  bench.alternate(
      {{"ticktally", [&] { return consume_from_engine(bench); }},
       {peers[0], [&] { return consume_from_beanstalkd(bench); }, Side::peer},
       {peers[1], [&] { return burst_by_graphile(bench, bench.settings.burst); }, Side::peer},
       {"bare commands", [&] { return bare_consumed_burst(bench, bench.settings.burst); },
        Side::peer}});
  for (const auto& peer : peers) {
    bench.compare({"Timers that fall due at once, re-armed and read by a consumer", "rate",
                   "ticktally", peer, Better::higher, 3});
  }
}

const RegistrationWithPersistence consumed_burst_scenario{
    {"consumed-burst", "yearly timers that fall due at once, re-armed, read and acknowledged",
     run_consumed_burst}};

}  // namespace

}  // namespace ticktally::bench
