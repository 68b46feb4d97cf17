#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "bench/bare/bare.hpp"
#include "bench/bullmq.hpp"
#include "bench/stream_job.hpp"
#include "bench/wrk.hpp"
#include "tests/support/utc.hpp"

namespace ticktally::bench {
namespace {

constexpr int delay_days = 400;

Requests timer_requests(const Bench& bench, int port) {
  return {.port = port,
          .method = "PUT",
          .path = fmt::format("/v1/timers/{}/desk%d@example.com", stream_rule),
          .body = fmt::format(R"({{"in":"{}d","data":{}}})", delay_days, timer_data),
          .ids = bench.settings.single_timers,
          .count = bench.settings.single_timers};
}

Readings put_timers_singly(Bench& bench) {
  const Timers timers{.first = 1, .count = bench.settings.single_timers};
  RunningEngine engine{stream_config(bench.redis.url(), Kind::keyless)};
  const auto requests = timer_requests(bench, engine.port());
  const auto began = test::now_ms();
  const auto readings = send_by_wrk(bench.redis, requests, {engine.cpu()});
  const auto ended = test::now_ms();
  for (const auto due : timers.listed_dues(engine, stream_rule)) {
    const auto set_at = due - test::hour_ms * 24 * delay_days;
    require(set_at >= began && set_at <= ended, "every timer to be due after its delay");
  }
  return readings + engine.finish();
}

void run_set_timers(Bench& bench) {
  const std::vector<std::string> peers{"BullMQ's add", "BullMQ's add, two processes"};
  const auto add = [&](int processes) {
    return add_jobs_singly(bench, bench.settings.single_timers, http_connections, processes);
  };
  bench.alternate(
      {{"ticktally", [&] { return put_timers_singly(bench); }},
       {peers[0], [&] { return add(1); }, Side::peer},
       {peers[1], [&] { return add(2); }, Side::peer},
       {"bare server", [&] { return bare_timer_server(bench, timer_requests(bench, 0)); },
        Side::peer}});
  bench.compare({"Timers set over HTTP, one to a request, 64 at once", "rate", "ticktally",
                 bench.fastest(peers), Better::higher, 3});
}

const RegistrationWithPersistence set_timers_scenario{
    {"set-timers", "timers set by one PUT each, over 64 connections", run_set_timers}};

}  // namespace

}  // namespace ticktally::bench
