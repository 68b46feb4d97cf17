#include <fmt/core.h>

#include <array>
#include <caf/actor_clock.hpp>
#include <caf/actor_system.hpp>
#include <caf/send.hpp>
#include <condition_variable>
#include <set>

#include <ticktally/error.hpp>
#include <ticktally/supervisor.hpp>

#include "runtime/supervisor/node.hpp"

namespace ticktally {

using supervision::Node;

namespace {

std::vector<std::shared_ptr<Node>> children_of(const Node& node) {
  auto children = node.children_now();
  std::erase_if(children, [](const auto& child) { return child->is_removed(); });
  return children;
}

/// A node, and its supervisor unless it is the root.
struct Found {
  std::shared_ptr<Node> node;
  std::shared_ptr<Node> parent;
};

Found find_node(const Found& from, std::string_view name) {
  if (from.node->spec.name == name) {
    return from;
  }
  for (const auto& child : children_of(*from.node)) {
    if (auto found = find_node({child, from.node}, name); found.node) {
      return found;
    }
  }
  return {};
}

/// @throws Error if a name is in `names` already.
void collect_names(const Node& node, std::set<std::string>& names) {
  if (!names.insert(node.spec.name).second) {
    throw Error{Fault::invalid, fmt::format("two nodes are named {}", node.spec.name)};
  }
  for (const auto& child : children_of(node)) {
    collect_names(*child, names);
  }
}

template <class Visit>
void visit_nodes(Node& node, const Visit& visit) {
  visit(node);
  for (const auto& child : node.children_now()) {
    visit_nodes(*child, visit);
  }
}

NodeStatus status_of(const Node& node) {
  NodeStatus status{node.spec.name, node.spec.type};
  for (const auto& child : children_of(node)) {
    status.children.push_back(status_of(*child));
  }
  const std::scoped_lock lock{node.mutex};
  status.state = node.state;
  status.restarts = std::max<std::uint64_t>(node.starts, 1) - 1;
  status.last_error = node.last_error;
  return status;
}

void request_restart(Node& node) {
  const std::scoped_lock lock{node.mutex};
  if (node.actor) {
    node.restart_requested = true;
    caf::anon_send_exit(node.actor,
                        node.is_worker ? caf::exit_reason::kill : caf::exit_reason::user_shutdown);
  }
}

}  // namespace

std::string FailureReport::text() const {
  constexpr std::array phases{"failed to start", "failed", "failed to stop", "is given up"};
  return fmt::format("supervisor {}: {} {}: {}", supervisor, child,
                     phases.at(static_cast<std::size_t>(phase)), reason);
}

struct Supervisor::State {
  void root_ended(const caf::error& reason) {
    {
      const std::scoped_lock lock{changing};
      root->release();
      released = true;
    }
    if (on_end) {
      on_end(reason != caf::exit_reason::user_shutdown);
    }
    const std::scoped_lock lock{root->mutex};
    root->actor = nullptr;
    root->state = NodeStatus::State::stopped;
    ended.notify_all();
  }

  caf::actor_system* system = nullptr;
  std::function<void(bool)> on_end;
  std::shared_ptr<Node> root;
  std::condition_variable ended;
  /// Held while a child is added or removed. Guards `released`.
  std::mutex changing;
  bool released = false;
};

Supervisor::Supervisor(caf::actor_system& system, const ChildSpec& root, SupervisorHooks hooks)
    : state_(std::make_shared<State>()) {
  if (root.start) {
    throw Error{Fault::invalid, "the root must be a supervisor"};
  }
  const auto tree = std::make_shared<supervision::Tree>();
  tree->report = std::move(hooks.on_failure);
  state_->system = &system;
  state_->on_end = std::move(hooks.on_end);
  state_->root = std::make_shared<Node>(root, tree);
  std::set<std::string> names;
  collect_names(*state_->root, names);
  const auto actor = supervision::start_supervisor(system, state_->root);
  state_->root->actor = actor;
  state_->root->state = NodeStatus::State::running;
  actor->attach_functor([state = state_](const caf::error& reason) { state->root_ended(reason); });
}

Supervisor::~Supervisor() {
  stop();
}

void Supervisor::stop() {
  const std::scoped_lock lock{state_->root->mutex};
  if (state_->root->actor) {
    caf::anon_send_exit(state_->root->actor, caf::exit_reason::user_shutdown);
  }
}

void Supervisor::stop(Duration limit) {
  auto& deadline = state_->root->tree->deadline;
  deadline = std::min(deadline.load(), state_->system->clock().now() + limit);
  visit_nodes(*state_->root, supervision::notify_supervisor);
  stop();
}

void Supervisor::wait() {
  std::unique_lock lock{state_->root->mutex};
  state_->ended.wait(lock, [this] { return state_->root->state == NodeStatus::State::stopped; });
}

std::future<void> Supervisor::add(std::string_view parent, const ChildSpec& child) {
  const std::scoped_lock changing{state_->changing};
  const auto above = find_node({state_->root}, parent).node;
  if (!above || above->is_worker) {
    throw Error{Fault::not_found, fmt::format("no supervisor is named {}", parent)};
  }
  const auto node = std::make_shared<Node>(child, above->tree);
  std::set<std::string> names;
  collect_names(*state_->root, names);
  collect_names(*node, names);
  auto started = node->on_start.emplace().get_future();
  {
    const std::scoped_lock lock{above->mutex};
    above->children.push_back(node);
  }
  state_->released ? node->release() : supervision::notify_supervisor(*above);
  return started;
}

std::future<void> Supervisor::remove(std::string_view name, Duration grace) {
  const std::scoped_lock changing{state_->changing};
  const auto [node, parent] = find_node({state_->root}, name);
  if (!parent) {
    throw Error{Fault::not_found, fmt::format("no child is named {}", name)};
  }
  visit_nodes(*node, [grace](Node& one) {
    const std::scoped_lock lock{one.mutex};
    one.shutdown = std::max(one.shutdown, grace);
  });
  std::future<void> gone;
  {
    const std::scoped_lock lock{node->mutex};
    node->removed = true;
    gone = node->on_release.emplace().get_future();
  }
  state_->released ? node->release() : supervision::notify_supervisor(*parent);
  return gone;
}

bool Supervisor::restart(std::string_view name) {
  const auto [found, parent] = find_node({state_->root}, name);
  if (!found) {
    return false;
  }
  for (const auto& node : parent ? std::vector{found} : children_of(*found)) {
    request_restart(*node);
  }
  if (!parent) {
    const std::scoped_lock lock{found->mutex};
    found->starts = std::max<std::uint64_t>(found->starts, 1) + 1;
  }
  return true;
}

caf::actor Supervisor::root() const {
  const std::scoped_lock lock{state_->root->mutex};
  return state_->root->actor;
}

NodeStatus Supervisor::status() const {
  return status_of(*state_->root);
}

}  // namespace ticktally
