#include "runtime/tree.hpp"

#include <fmt/core.h>

#include "actors/deliveries/dispatcher.hpp"
#include "actors/sources/source.hpp"
#include "actors/timer_actors.hpp"
#include "runtime/handles/handle_actors.hpp"
#include "runtime/monitor.hpp"

namespace ticktally {
namespace {

using actors::Address;
using actors::RuleContext;

/// The levels above a worker give up sooner than the worker's own supervisor, or a fault that no
/// restart cures would take hours to reach the root.
constexpr Supervision upper_level{.max_restarts = 2, .window = std::chrono::minutes{10}};

/// Builds a supervisor whose workers keep `context` alive.
class Subtree {
 public:
  Subtree(std::string name, std::shared_ptr<const void> context)
      : spec_{.name = std::move(name), .stop_with_previous = true}, context_(std::move(context)) {}

  /// `spawn(system)` makes the actor.
  template <class Handle, class Spawn>
  ChildSpec& add(std::string_view role, std::string type, Address<Handle>& address, Spawn spawn) {
    const auto start = [context = context_, &address, spawn](caf::actor_system& system) {
      return address.set(spawn(system));
    };
    spec_.children.push_back({.name = fmt::format("{}.{}", spec_.name, role),
                              .type = std::move(type),
                              .start = start,
                              .shutdown = drain_time});
    return spec_.children.back();
  }

  /// Adds a worker for each address, which `spawn(system, shard)` makes. They stop together,
  /// and with the child before them if `stop_with_previous` is set.
  template <class Handle, class Spawn>
  void add_shards(std::string_view role, const std::string& type,
                  std::vector<Address<Handle>>& addresses, Spawn spawn,
                  bool stop_with_previous = false) {
    const auto shared = std::make_shared<Spawn>(std::move(spawn));
    for (std::size_t shard = 0; shard < addresses.size(); ++shard) {
      const auto start = [shared, shard](auto& system) { return (*shared)(system, shard); };
      add(fmt::format("{}.{}", role, shard), type, addresses[shard], start).stop_with_previous =
          shard > 0 || stop_with_previous;
    }
  }

  ChildSpec finish() { return std::move(spec_); }

 private:
  ChildSpec spec_;
  std::shared_ptr<const void> context_;
};

// Each actor comes after those that it needs, so it stops before them.
ChildSpec timer_tree(const std::shared_ptr<RuleContext>& context) {
  auto& rule = *context;
  Subtree tree{"timers." + rule.name, context};
  if (rule.keys) {
    tree.add_shards("rearmer", "Rearmer", rule.rearmers,
                    [&](auto& system, auto) { return actors::spawn_rearmer(system, rule); });
  }
  tree.add_shards("router", "KeyRouter", rule.routers, [&](auto& system, auto shard) {
    return actors::spawn_key_router(system, rule, shard);
  });
  if (rule.keys) {
    tree.add("subscriber", "RedisSubscriber", rule.subscriber,
             [&](auto& system) { return actors::spawn_redis_subscriber(system, rule); });
  }
  tree.add("sweeper", "Sweeper", rule.sweeper,
           [&](auto& system) { return actors::spawn_sweeper(system, rule); });
  return tree.finish();
}

}  // namespace

ChildSpec action_tree(const std::string& name, const Jobs& jobs, Services& services) {
  auto& rule = jobs.rule(name);
  const auto settings = rule.settings();
  Subtree tree{"actions." + name, jobs.rules.at(name)};
  for (const auto& [action, named] : settings->actions) {
    const actors::ActionServices shared{jobs.mail, services.transfers, services.handlers, action};
    auto plan = std::visit([&](const auto& kind) { return actors::plan_for(kind, rule, shared); },
                           named.action);
    plan.settings = settings;
    plan.queue = &rule.queue_of(action);
    if (!settings->rule.lookup.empty()) {
      plan.lookups = {jobs.sql, &jobs.sql->lookups};
    }
    if (plan.make_sender) {
      tree.add_shards(
          action.empty() ? plan.role : action + "." + plan.role, plan.type, plan.queue->dispatchers,
          [&rule, plan](auto& system, auto shard) {
            return actors::spawn_dispatcher(system, rule, shard, plan);
          },
          &action != &settings->actions.begin()->first);
    }
  }
  if (settings->rule.source) {
    tree.add("source", "SourceFollower", rule.follower,
             [&](auto& system) { return actors::spawn_source_follower(system, rule); });
  }
  tree.add("housekeeper", "Housekeeper", rule.housekeeper,
           [&](auto& system) { return actors::spawn_housekeeper(system, rule); });
  return tree.finish();
}

ChildSpec rule_tree(const std::string& name, const Jobs& jobs, Services& services) {
  // When either half gives up, `rules` restarts the whole rule.
  return {.name = "rules." + name,
          .supervision = {.max_restarts = 0},
          .children = {timer_tree(jobs.rules.at(name)), action_tree(name, jobs, services)},
          .stop_with_previous = true};
}

ChildSpec counter_tree(const std::string& name, const Jobs& jobs, Services& services) {
  auto& counter = jobs.counter(name);
  Subtree tree{"counters." + name, jobs.counters.at(name)};
  tree.add("flusher", "SqlFlusher", counter.flusher, [&](auto& system) {
    return actors::spawn_sql_flusher(system, counter, services.replicas);
  });
  if (counter.shape.keys()) {
    tree.add("mover", "KeyMover", counter.mover,
             [&](auto& system) { return actors::spawn_key_mover(system, counter); });
  }
  tree.add("reader", "CountReader", counter.reader,
           [&](auto& system) { return actors::spawn_count_reader(system, counter); });
  tree.add_shards("aggregator", "LikeAggregator", counter.aggregators, [&](auto& system, auto) {
    return actors::spawn_like_aggregator(system, counter);
  });
  return tree.finish();
}

ChildSpec job_tree(Services& services) {
  const auto jobs = services.jobs();
  ChildSpec rules{.name = "rules", .supervision = upper_level};
  for (const auto& [name, rule] : jobs->rules) {
    rules.children.push_back(rule_tree(name, *jobs, services));
  }
  ChildSpec counters{.name = "counters", .supervision = upper_level, .stop_with_previous = true};
  for (const auto& [name, counter] : jobs->counters) {
    counters.children.push_back(counter_tree(name, *jobs, services));
  }
  const auto start_listener = [&services](caf::actor_system& system) {
    return caf::actor_cast<caf::actor>(actors::spawn_key_listener(system, services.for_rules));
  };
  const ChildSpec listener{.name = "listener", .type = "KeyListener", .start = start_listener};
  const auto start_monitor = [&services](caf::actor_system& system) {
    return caf::actor_cast<caf::actor>(spawn_monitor(system, services));
  };
  const ChildSpec monitor{
      .name = "monitor", .type = "Monitor", .start = start_monitor, .stop_with_previous = true};
  return {
      .name = "root", .supervision = upper_level, .children = {listener, rules, counters, monitor}};
}

bool restart_node(Supervisor& supervisor, const Jobs& jobs, std::string_view name) {
  if (name != "timers" && name != "actions") {
    return supervisor.restart(name);
  }
  for (const auto& [rule, context] : jobs.rules) {
    supervisor.restart(fmt::format("{}.{}", name, rule));
  }
  return true;
}

ChildSpec handle_tree(Services& services, TimersHandle& timers, CountersHandle& counters,
                      EngineHandle& engine) {
  const auto child = [&](const char* name, auto& handle, auto spawn) {
    const auto start = [&services, &handle, spawn](caf::actor_system& system) {
      handle = spawn(system, services);
      return caf::actor_cast<caf::actor>(handle);
    };
    return ChildSpec{.name = name,
                     .restart = Restart::temporary,
                     .start = start,
                     .shutdown = drain_time / 2,
                     .stop_with_previous = true};
  };
  return {.name = "handles",
          .children = {child("timers", timers, handles::spawn_timers),
                       child("counters", counters, handles::spawn_counters),
                       child("engine", engine, handles::spawn_engine)}};
}

}  // namespace ticktally
