#include <nlohmann/json.hpp>

#include "bench/bare/bare.hpp"
#include "bench/beanstalkd.hpp"
#include "bench/bullmq.hpp"
#include "bench/engine.hpp"
#include "bench/likes.hpp"
#include "bench/mail_sink.hpp"
#include "bench/stream_job.hpp"
#include "tests/support/reference_jobs.hpp"
#include "tests/support/utc.hpp"

namespace ticktally::bench {
namespace {

/// `store` closes its connections, so that their buffers are not counted.
Readings memory_each(Bench& bench, const std::function<void(int count)>& store) {
  const auto before = static_cast<double>(used_memory(bench.redis));
  store(bench.settings.stored);
  const auto after = static_cast<double>(used_memory(bench.redis));
  const auto each = (after - before) / bench.settings.stored;
  return {{"Redis memory each", "B", each}, {"memory each", "B", each}};
}

/// beanstalkd does not count its allocations, so this is the growth of its resident memory.
Readings memory_of_beanstalkd(Bench& bench) {
  Beanstalkd beanstalkd{bench.persistence};
  const auto before = static_cast<double>(beanstalkd.peak_rss_bytes());
  beanstalkd.put(far_off(bench.settings.stored));
  const auto after = static_cast<double>(beanstalkd.peak_rss_bytes());
  beanstalkd.check_delayed(bench.settings.stored);
  return {{"memory each", "B", (after - before) / bench.settings.stored}};
}

void run_memory(Bench& bench) {
  const std::string peer = "BullMQ job schedulers";
  const auto timers = [&](int count) {
    StreamJob job{bench, Kind::keyless};
    job.add_pending(count);
    job.finish();
  };
  const auto schedulers = [&](int count) { add_job_schedulers(bench.redis, far_off(count)); };
  bench.alternate({{"ticktally", [&] { return memory_each(bench, timers); }},
                   {peer, [&] { return memory_each(bench, schedulers); }, Side::peer},
                   {"beanstalkd", [&] { return memory_of_beanstalkd(bench); }, Side::peer},
                   {"bare due times", [&] { return bare_memory(bench, false); }, Side::peer},
                   {"bare packed records", [&] { return bare_memory(bench, true); }, Side::peer}});
  bench.compare({"Redis memory per yearly timer", "Redis memory each", "ticktally", peer,
                 Better::lower, 0.2});
  bench.compare({"Memory for a yearly timer, beside one delayed job", "memory each", "ticktally",
                 "beanstalkd", Better::lower});
  bench.compare({"Redis memory per yearly timer, B", "Redis memory each", "ticktally", "",
                 Better::lower, 160});
}

Readings idle_engine(Bench& bench) {
  constexpr int birthdays = 1000;
  test::PostgresServer postgres;
  renew_likes_table(postgres, liked_ids);
  const MailSink sink;
  auto config = likes_config(bench.redis, postgres);
  test::add_birthday_job(config, sink.url());
  far_off(birthdays).set_keys(bench.redis, test::birthday_key(""));
  RunningEngine engine{config};

  const Meter meter{bench.redis, {engine.cpu()}};
  sleep_until(test::now_ms() + std::int64_t{1000} * bench.settings.idle_seconds);
  const auto load = meter.load();
  require(engine.status().at("outages").empty(), "the engine to reach its servers");
  require(engine.figure("birthday", "timers") == birthdays && sink.count() == 0,
          "every timer to be pending");
  return load + engine.finish();
}

void run_idle(Bench& bench) {
  bench.once({"ticktally", [&] { return idle_engine(bench); }});
  bench.compare({"Idle CPU, % of a core", "engine CPU", "ticktally", "", Better::lower, 1});
  bench.compare({"Idle memory, MB", "engine peak RSS", "ticktally", "", Better::lower, 100});
}

const Registration memory_scenario{
    {"memory", "Redis's memory for a yearly timer with no key and 25 bytes of data", run_memory}};
const Registration idle_scenario{
    {"idle", "both reference jobs with nothing to do, in one run", run_idle}};

}  // namespace
}  // namespace ticktally::bench
