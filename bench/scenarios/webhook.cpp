#include <nlohmann/json.hpp>

#include "bench/bare/bare.hpp"
#include "bench/bullmq.hpp"
#include "bench/sink_job.hpp"

namespace ticktally::bench {
namespace {

constexpr int webhooks_at_once = 64;

Readings webhooks_by_engine(Bench& bench, bool history) {
  WebhookSink sink;
  auto config = webhook_config(bench.redis.url(), sink);
  config["timers"][sink_rule]["webhook"]["concurrency"] = webhooks_at_once;
  if (!history) {
    config["timers"][sink_rule]["history"] = false;
  }
  SinkJob job{bench, config, sink};
  const auto readings = job.burst(bench.settings.webhooks);
  return readings + job.finish();
}

Readings webhooks_by_undici(Bench& bench, int processes) {
  WebhookSink sink;
  const BullSetup setup{
      .processes = processes, .connections = webhooks_at_once, .webhook_url = sink.url()};
  return deliver_by_bullmq(bench, setup, sink, bench.settings.webhooks);
}

void run_webhook(Bench& bench) {
  const std::vector<std::string> peers{"BullMQ with undici", "BullMQ with undici, two processes"};
  bench.alternate(
      {{"ticktally", [&] { return webhooks_by_engine(bench, true); }},
       {"without a history", [&] { return webhooks_by_engine(bench, false); }},
       {peers[0], [&] { return webhooks_by_undici(bench, 1); }, Side::peer},
       {peers[1], [&] { return webhooks_by_undici(bench, 2); }, Side::peer},
       {"bare libcurl", [&] { return bare_webhooks(bench, webhooks_at_once); }, Side::peer},
       {"bare stream and libcurl", [&] { return bare_webhook_burst(bench, webhooks_at_once); },
        Side::peer}});
  bench.compare({"Timer to accepted webhook, 64 at once", "rate", "ticktally", bench.fastest(peers),
                 Better::higher, 5});
}

const RegistrationWithPersistence webhook_scenario{
    {"webhook", "timers that fall due at once, to webhooks accepted over 64 connections",
     run_webhook}};

}  // namespace

}  // namespace ticktally::bench
