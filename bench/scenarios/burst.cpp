#include "bench/bare/bare.hpp"
#include "bench/bullmq.hpp"
#include "bench/plain_subscriber.hpp"
#include "bench/stream_job.hpp"

namespace ticktally::bench {
namespace {

Readings burst_of_timers(Bench& bench, Kind kind) {
  StreamJob job{bench, kind};
  const auto readings = job.burst(bench.settings.burst);
  return readings + job.finish();
}

Readings burst_of_jobs(Bench& bench) {
  BullWorkers workers{bench};
  const auto jobs = workers.add_ahead(bench.settings.burst);
  Meter meter{bench.redis, {workers.cpu()}};
  meter.count_from(jobs.due_ms);
  workers.wait_until_done(jobs);
  auto readings = meter.throughput(jobs.count);
  jobs.check_arrivals(workers.finish());
  return readings;
}

/// It only hears of each key: it delivers and re-arms nothing.
Readings burst_of_expiries(Bench& bench) {
  const auto lateness = listen_plainly(bench, "plain:", bench.settings.burst);
  require(!lateness.empty(), "the plain subscriber to hear a key");
  const auto heard = static_cast<double>(lateness.size());
  return {{"rate", "/s", heard * 1000 / std::max(lateness.back(), 1.0)}, {"heard", "", heard}};
}

void compare_watched_burst(Bench& bench) {
  bench.compare({"Watched keys that expire at once, into a stream that nobody reads", "rate",
                 "watched", "BullMQ", Better::higher, 6});
}

void run_burst(Bench& bench) {
  bench.alternate({{"keyless", [&] { return burst_of_timers(bench, Kind::keyless); }},
                   {"BullMQ", [&] { return burst_of_jobs(bench); }, Side::peer},
                   {"watched", [&] { return burst_of_timers(bench, Kind::watched); }},
                   {"bare commands", [&] { return bare_watched_burst(bench); }, Side::peer},
                   {"plain subscriber", [&] { return burst_of_expiries(bench); }, Side::peer}});
  bench.compare({"Timers that fall due at once, into a stream that nobody reads", "rate", "keyless",
                 "BullMQ", Better::higher, 6});
  compare_watched_burst(bench);
  for (const std::string subject : {"keyless", "watched"}) {
    bench.compare(
        {"Redis CPU per " + subject + " timer, us", "Redis CPU each", subject, "", Better::lower});
  }
}

void run_watched_burst(Bench& bench) {
  bench.alternate({{"watched", [&] { return burst_of_timers(bench, Kind::watched); }},
                   {"BullMQ", [&] { return burst_of_jobs(bench); }, Side::peer}});
  compare_watched_burst(bench);
}

const Registration burst_scenario{
    {"burst", "yearly timers that fall due at once, re-armed, into a stream that nobody reads",
     run_burst}};
const Registration persistent_burst_scenario{
    {"burst-persistent",
     "watched keys that expire at once, re-armed and streamed, with persistence", run_watched_burst,
     Persistence::on}};

}  // namespace
}  // namespace ticktally::bench
