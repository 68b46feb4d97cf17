#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "bench/bullmq.hpp"
#include "bench/mail_sink.hpp"
#include "bench/sink_job.hpp"

namespace ticktally::bench {
namespace {

/// `changes` is a merge patch of the configuration.
Readings mail_by_engine(Bench& bench, int count, const nlohmann::json& changes) {
  MailSink sink;
  auto config = mail_config(bench.redis.url(), sink);
  config.merge_patch(changes);
  SinkJob job{bench, config, sink};
  const auto readings = job.burst(count);
  return readings + job.finish();
}

Readings mail_by_nodemailer(Bench& bench) {
  MailSink sink;
  const BullSetup setup{
      .processes = bench.settings.bullmq_mailers, .connections = 8, .smtp_port = sink.port()};
  return deliver_by_bullmq(bench, setup, sink, bench.settings.mails);
}

void run_mail(Bench& bench) {
  const std::string peer = "BullMQ with Nodemailer";
  const auto ours = [&] {
    return mail_by_engine(bench, bench.settings.mails, nlohmann::json::object());
  };
  bench.alternate(
      {{"ticktally", ours}, {peer, [&] { return mail_by_nodemailer(bench); }, Side::peer}});
  bench.compare({"Timer to accepted mail", "rate", "ticktally", peer, Better::higher, 3});
}

/// Only rendering runs on `engine.threads`; encoding and SMTP have threads of their own. So this
/// has thousands of conditions, and prints little.
std::string heavy_template() {
  std::string html = "<p>All the best, {{data.name}}!</p>";
  for (int offer = 0; offer < 15000; ++offer) {
    html += fmt::format("{{{{#data.offer{0}}}}}<p>Offer {0}</p>{{{{/data.offer{0}}}}}", offer);
  }
  return html;
}

void run_cores(Bench& bench) {
  const auto on_threads = [&](int threads) {
    nlohmann::json changes;
    changes["engine"]["threads"] = threads;
    changes["timers"]["birthday"]["mail"]["html"] = heavy_template();
    return mail_by_engine(bench, bench.settings.heavy_mails, changes);
  };
  bench.alternate({{"one thread", [&] { return on_threads(1); }},
                   {"two threads", [&] { return on_threads(2); }}});
  bench.compare({"Heavy mail on two threads", "rate", "two threads", "one thread"});
}

const Registration mail_scenario{
    {"mail", "timers that fall due at once, to mails accepted over 8 connections", run_mail}};
const Registration cores_scenario{
    {"cores", "mails with a heavy template, with engine.threads at 1 and at 2", run_cores}};

}  // namespace
}  // namespace ticktally::bench
