#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <random>

#include "tests/faults/cancel_checker.hpp"
#include "tests/faults/checker.hpp"
#include "tests/faults/clients.hpp"
#include "tests/faults/conclusion.hpp"
#include "tests/faults/faults.hpp"
#include "tests/faults/key_bursts.hpp"
#include "tests/faults/receiver.hpp"
#include "tests/faults/record_checker.hpp"
#include "tests/faults/records.hpp"
#include "tests/faults/shapes.hpp"
#include "tests/faults/trigger_checker.hpp"
#include "tests/support/engine_process.hpp"

namespace ticktally::soak {
namespace {

/// Adds the shapes and the rules whose deliveries wait, and gives the clients' rules a history that
/// forgets nothing.
std::string config_patch(const Receiver& receiver, bool debug) {
  nlohmann::json rules;
  rules[paused_rule]["stream"]["key"] = event_stream;
  for (const auto* rule : {paced_rule, slow_rule, retried_rule}) {
    rules[rule]["webhook"] = {{"url", receiver.url()}, {"concurrency", 2}};
  }
  rules[paced_rule]["webhook"]["per_second"] = 20;
  rules[slow_rule]["webhook"]["concurrency"] = 1;
  const auto delay = fmt::format("{}ms", retry_ms);
  for (const auto* rule :
       {once_rule, beat_rule, api_rule, paused_rule, paced_rule, slow_rule, retried_rule}) {
    rules[rule]["catch_up"] = "all";
    rules[rule]["retry"] = {{"attempts", 1000}, {"first", delay}, {"max", delay}};
    rules[rule]["history"]["max"] = 10'000'000;
  }
  nlohmann::json patch{{"timers", rules}, {"engine", {{"log_format", "json"}}}};
  patch["engine"]["log_level"] = debug ? "debug" : "info";
  add_shapes(patch);
  return patch.dump();
}

Verdict judge(Site& site, Receiver& receiver, History& history) {
  read_records(site.nodes.front(), history);
  test::RedisClient redis{site.redis.port()};
  history.deliveries = test::read_stream(redis, event_stream);
  auto [accepted, refused] = receiver.receipts();
  history.deliveries.insert(history.deliveries.end(), accepted.begin(), accepted.end());
  history.refusals = std::move(refused);
  read_shapes(site, history);
  auto verdict = check(history);
  check_triggers(history, verdict);
  check_cancels(history, verdict);
  check_records(history, verdict);
  for (const auto& answer : history.unready) {
    verdict.violations.push_back("not ready after a volley: " + answer);
  }
  return verdict;
}

History run_load(Site& site, const Plan& plan, int burst) {
  Clients clients{site, plan.seed, Load::full};
  KeyBursts bursts{site, plan.seed, burst};
  auto harm = inflict(site, plan);
  auto batches = bursts.finish();
  auto history = clients.finish();
  std::ranges::move(batches, std::back_inserter(history.timers));
  history.faults = std::move(harm.faults);
  history.unready = std::move(harm.unready);
  history.losses = std::move(harm.losses);
  history.key_moves = std::move(harm.key_moves);
  return history;
}

int run(int argc, char** argv) {
  const test::ScratchFolder scratch;
  Plan plan{.seed = std::random_device{}()};
  auto program = test::program();
  std::string logs = scratch.path();
  std::string topology = "single";
  const std::map<std::string, Topology> topologies{{"single", Topology::single},
                                                   {"sentinel", Topology::sentinel},
                                                   {"cluster", Topology::cluster}};
  auto server = test::redis_program();
  int burst = 300;
  bool debug = false;
  CLI::App app{"Runs three engines under load and faults, and checks the guarantees."};
  app.add_option("--seed", plan.seed, "Draws the faults and the load; random by default");
  app.add_option("--faults", plan.faults, "How many faults")
      ->check(CLI::Range(0, 10'000))
      ->capture_default_str();
  app.add_option("--pace", plan.pace, "Faults a second within a volley")
      ->check(CLI::Range(0.5, 100.0))
      ->capture_default_str();
  app.add_option("--calm", plan.calm, "Seconds of load before the faults")
      ->check(CLI::Range(5, 3600))
      ->capture_default_str();
  app.add_option("--topology", topology, "How Redis is set up")
      ->check(CLI::IsMember(topologies))
      ->capture_default_str();
  app.add_option("--server", server, "The Redis or Valkey program; also $TICKTALLY_REDIS_SERVER")
      ->capture_default_str();
  app.add_option("--burst", burst, "Keys in a burst, which comes about every ten seconds")
      ->check(CLI::Range(2, 100'000))
      ->capture_default_str();
  app.add_option("--program", program, "Another build of ticktally")->check(CLI::ExistingFile);
  app.add_option("--logs", logs,
                 "A folder that keeps the engines' logs, the faults, cancels, receipts and records")
      ->check(CLI::ExistingDirectory);
  app.add_flag("--debug", debug, "Has the engines log each delivery, and each verdict on a key");
  CLI11_PARSE(app, argc, argv);

  fmt::print("--seed {} --faults {} --pace {} --calm {} --topology {} --server {} --burst {}\n",
             plan.seed, plan.faults, plan.pace, plan.calm, topology, server, burst);
  ::setenv("TICKTALLY_REDIS_SERVER", server.c_str(), 1);
  Receiver receiver;
  Site site{{std::filesystem::absolute(program), config_patch(receiver, debug)},
            logs,
            {""},
            topologies.at(topology),
            shape_tables};
  auto history = run_load(site, plan, burst);
  const auto verdict = settle(site, history, [&] { return judge(site, receiver, history); });
  write_history(history, std::filesystem::path{logs} / "history.log");
  report(history, verdict);
  return verdict.violations.empty() ? 0 : 1;
}

}  // namespace
}  // namespace ticktally::soak

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  try {
    return ticktally::soak::run(argc, argv);
  } catch (const std::exception& error) {
    fmt::print(stderr, "The soak failed: {}\n", error.what());
    return 1;
  }
}
