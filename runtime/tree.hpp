#pragma once

#include <string>
#include <string_view>

#include <ticktally/handles.hpp>
#include <ticktally/supervisor.hpp>

#include "runtime/services.hpp"

/// The shape of an engine's supervisor tree, which docs/architecture.md draws.
namespace ticktally {

/// How long a stop lets the work that is under way go on.
inline constexpr std::chrono::seconds drain_time{10};

/// The root, with the supervisors `rules` and `counters`, all below them, the KeyListener and the
/// Monitor.
ChildSpec job_tree(Services& services);

/// The subtrees `rules.NAME`, `actions.NAME` within that, and `counters.NAME`. Each keeps its
/// context, settings and pools alive until it has been removed and has stopped.
ChildSpec rule_tree(const std::string& name, const Jobs& jobs, Services& services);
ChildSpec action_tree(const std::string& name, const Jobs& jobs, Services& services);
ChildSpec counter_tree(const std::string& name, const Jobs& jobs, Services& services);

/// As `Supervisor::restart`. `timers` and `actions` stand for that part of every rule.
bool restart_node(Supervisor& supervisor, const Jobs& jobs, std::string_view name);

/// Apart from the jobs' tree and never restarted, so that a host can keep the handles.
ChildSpec handle_tree(Services& services, TimersHandle& timers, CountersHandle& counters,
                      EngineHandle& engine);

}  // namespace ticktally
