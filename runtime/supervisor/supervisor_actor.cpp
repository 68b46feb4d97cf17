#include <algorithm>
#include <boost/range/adaptor/reversed.hpp>
#include <optional>

#include <ticktally/caf_compat.hpp>
#include <ticktally/caf_error.hpp>

#include "runtime/supervisor/node.hpp"
#include "runtime/supervisor/restart_budget.hpp"

namespace ticktally::supervision {

struct ChildDown {
  const Node* child = nullptr;
  caf::error reason;
};

/// Something may have changed: the time, the node's children, or the tree's deadline.
struct Review {};

}  // namespace ticktally::supervision

TICKTALLY_BEGIN_MESSAGES(ticktally_supervision, 40)
TICKTALLY_MESSAGE(ticktally_supervision, ticktally::supervision::ChildDown)
TICKTALLY_MESSAGE(ticktally_supervision, ticktally::supervision::Review)
TICKTALLY_END_MESSAGES(ticktally_supervision)

namespace ticktally::supervision {
namespace {

using Handle = caf::typed_actor<compat::Takes<ChildDown>, compat::Takes<Review>>;
using State = NodeStatus::State;
using Phase = FailureReport::Phase;

struct Child {
  std::shared_ptr<Node> node;
  /// Null while the child is down.
  caf::actor actor;
  /// Why its latest start failed, until the `ChildDown` for that has come.
  std::optional<caf::error> start_error;
  /// It is to be stopped, if it runs, and then started.
  bool restarting = false;
  /// It has been told to stop. A worker is killed at `kill_at`.
  bool stopping = false;
  std::optional<Instant> kill_at;
  bool hurried = false;
};

/// Its destructor tells a supervisor that a child has ended. The child's state must be gone by
/// then, and CAF 1.x calls an attached functor before the actor's `on_exit` but destroys the
/// functor after.
class DownNotice {
 public:
  DownNotice(caf::actor_addr supervisor, const Node* child)
      : supervisor_(std::move(supervisor)), child_(child) {}
  DownNotice(const DownNotice&) = delete;
  DownNotice& operator=(const DownNotice&) = delete;

  ~DownNotice() {
    if (const auto supervisor = caf::actor_cast<Handle>(supervisor_); supervisor && reason_) {
      compat::tell(supervisor, ChildDown{child_, *reason_});
    }
  }

  void set_reason(const caf::error& reason) { reason_ = reason; }

 private:
  caf::actor_addr supervisor_;
  const Node* child_;
  std::optional<caf::error> reason_;
};

void set_state(Node& node, State state) {
  const std::scoped_lock lock{node.mutex};
  node.state = state;
}

void start_child(caf::actor_system& system, Child& child) {
  auto& node = *child.node;
  child.restarting = false;
  try {
    child.actor = node.is_worker ? node.start(system) : start_supervisor(system, child.node);
    if (!child.actor) {
      throw Error{Fault::invalid, "start returned no actor"};
    }
  } catch (...) {
    child.start_error = to_caf_error(std::current_exception());
  }
  const std::scoped_lock lock{node.mutex};
  node.actor = child.actor;
  node.state = child.actor ? State::running : State::restarting;
  node.restart_requested = false;
  ++node.starts;
  keep(node.on_start);
}

bool is_clean(const caf::error& reason) {
  return !reason || reason == caf::exit_reason::normal || reason == caf::exit_reason::user_shutdown;
}

/// After each message it does what is due: stops the children that must stop, last first; then
/// waits out the backoff; then starts those that are to restart. It never blocks.
class SupervisorActor : public Handle::base {
 public:
  SupervisorActor(caf::actor_config& config, std::shared_ptr<Node> node,
                  std::vector<Child> children)
      : Handle::base(config),
        node_(std::move(node)),
        children_(std::move(children)),
        budget_(node_->spec.supervision) {}

  const char* name() const override { return "ticktally.Supervisor"; }

  behavior_type make_behavior() override {
    compat::on_exit_message(*this, [this](caf::exit_msg& message) {
      if (!exit_reason_) {
        exit_reason_ = message.reason;
        advance();
      }
    });
    for (const auto& child : children_) {
      watch(child);
    }
    {
      const std::scoped_lock lock{node_->mutex};
      node_->mailbox = address();
    }
    notify_supervisor(*node_);
    return {
        [this](const ChildDown& down) {
          const auto is_it = [&](const Child& child) { return child.node.get() == down.child; };
          child_down(*std::find_if(children_.begin(), children_.end(), is_it), down.reason);
          advance();
        },
        [this](Review) {
          start_added_children();
          advance();
        },
    };
  }

  // Children run at this point only if the supervisor itself was killed.
  void on_exit() override {
    for (auto& child : std::exchange(children_, {})) {
      if (child.actor) {
        caf::anon_send_exit(child.actor, caf::exit_reason::kill);
      }
      const std::scoped_lock lock{child.node->mutex};
      child.node->actor = nullptr;
      child.node->state = State::stopped;
    }
    node_.reset();
  }

 private:
  void watch(const Child& child) {
    const auto notice = std::make_shared<DownNotice>(address(), child.node.get());
    if (child.start_error) {
      notice->set_reason(*child.start_error);
    } else if (child.actor) {
      child.actor->attach_functor([notice](const caf::error& why) { notice->set_reason(why); });
    }
  }

  /// Children are only ever added at the end, and only this actor takes any away.
  void start_added_children() {
    const auto nodes = node_->children_now();
    for (auto next = children_.size(); next < nodes.size(); ++next) {
      auto& child = children_.emplace_back(Child{nodes[next]});
      if (!exit_reason_ && !child.node->is_removed()) {
        start_child(system(), child);
        watch(child);
      }
    }
  }

  void child_down(Child& child, const caf::error& reason) {
    const auto phase = std::exchange(child.start_error, std::nullopt) ? Phase::start : Phase::run;
    child.actor = nullptr;
    child.kill_at.reset();
    bool requested = false;
    {
      const std::scoped_lock lock{child.node->mutex};
      child.node->actor = nullptr;
      child.node->state = child.restarting && !exit_reason_ ? State::restarting : State::stopped;
      requested = std::exchange(child.node->restart_requested, false);
    }
    if (std::exchange(child.stopping, false) || child.node->is_removed()) {
      return;
    }
    if (!requested && !is_clean(reason)) {
      report(child, phase, from_caf_error(reason).what());
    }
    const auto type = child.node->spec.restart;
    const bool restarts = requested || type == Restart::permanent ||
                          (type == Restart::transient && !is_clean(reason));
    if (restarts && !child.restarting && !exit_reason_) {
      plan_restart(child, requested);
    }
  }

  void plan_restart(Child& failed, bool requested) {
    const auto now = clock().now();
    const auto backoff = requested ? Duration::zero() : budget_.spend(now);
    if (!backoff) {
      report(failed, Phase::budget, "it has failed too often");
      exit_reason_ = to_caf_error(Error{Fault::unavailable, "its children kept failing"});
      return;
    }
    const auto strategy = node_->spec.supervision.strategy;
    for (auto& child : children_) {
      const bool along = strategy == Strategy::one_for_all ||
                         (strategy == Strategy::rest_for_one && &child > &failed);
      child.restarting |= &child == &failed || (along && child.actor);
    }
    temporary_wanted_ = requested ? failed.node.get() : nullptr;
    set_state(*failed.node, State::restarting);
    start_at_ = std::max(start_at_, now + *backoff);
  }

  void advance() {
    retire_removed_children();
    const bool stopping = stop_next_children();
    kill_late_children();
    if (exit_reason_) {
      if (std::none_of(children_.begin(), children_.end(), [](auto& one) { return !!one.actor; })) {
        quit(*exit_reason_);
      }
    } else if (!stopping && start_at_ > clock().now()) {
      review_at(start_at_);
    } else if (!stopping) {
      restart_children();
    }
  }

  /// A removed child stops at once, and no sibling waits for it. An exit does, and so hurries it.
  void retire_removed_children() {
    for (auto child = children_.begin(); child != children_.end();) {
      if (!child->node->is_removed() || child->start_error) {
        ++child;
      } else if (child->actor) {
        if (exit_reason_ && !std::exchange(child->hurried, true)) {
          child->node->hurry(clock().now());
        }
        stop_child(*child++);
      } else {
        child->node->release();
        const std::scoped_lock lock{node_->mutex};
        std::erase(node_->children, child->node);
        child = children_.erase(child);
      }
    }
  }

  /// Returns whether any child is yet to stop for a restart or an exit.
  bool stop_next_children() {
    bool any = false;
    for (auto& child : boost::adaptors::reverse(children_)) {
      if (child.node->is_removed()) {
        continue;
      }
      if (child.actor && (child.restarting || exit_reason_)) {
        stop_child(child);
        any = true;
      }
      if (any && !child.node->spec.stop_with_previous) {
        break;
      }
    }
    return any;
  }

  // A supervisor has no time limit of its own: each of its workers has one.
  void stop_child(Child& child) {
    if (std::exchange(child.stopping, true)) {
      return;
    }
    caf::anon_send_exit(child.actor, caf::exit_reason::user_shutdown);
    if (child.node->is_worker) {
      const std::scoped_lock lock{child.node->mutex};
      child.kill_at = clock().now() + child.node->shutdown;
    }
  }

  void kill_late_children() {
    for (auto& child : children_) {
      if (!child.kill_at) {
        continue;
      }
      std::unique_lock lock{child.node->mutex};
      const auto time =
          std::min({*child.kill_at, child.node->stop_by, node_->tree->deadline.load()});
      lock.unlock();
      if (time > clock().now()) {
        review_at(time);
      } else {
        child.kill_at.reset();
        report(child, Phase::stop, "it did not stop in time, and is killed");
        caf::anon_send_exit(child.actor, caf::exit_reason::kill);
      }
    }
  }

  void restart_children() {
    for (auto& child : children_) {
      if (child.start_error || child.node->is_removed() ||
          !std::exchange(child.restarting, false)) {
        continue;
      }
      if (child.node->spec.restart == Restart::temporary && temporary_wanted_ != child.node.get()) {
        set_state(*child.node, State::stopped);
      } else {
        start_child(system(), child);
        watch(child);
      }
    }
  }

  void review_at(Instant time) {
    const auto now = clock().now();
    if (next_review_ <= now || time < next_review_) {
      next_review_ = time;
      const auto delay = std::max(std::chrono::ceil<Duration>(time - now), Duration::zero());
      compat::tell(caf::actor_cast<Handle>(address()), Review{}, delay);
    }
  }

  void report(const Child& child, Phase phase, const std::string& reason) {
    if (phase != Phase::budget) {
      const std::scoped_lock lock{child.node->mutex};
      child.node->last_error = reason;
    }
    if (node_->tree->report) {
      node_->tree->report({node_->spec.name, child.node->spec.name, phase, reason});
    }
  }

  std::shared_ptr<Node> node_;
  /// In the order of the node's children.
  std::vector<Child> children_;
  RestartBudget budget_;
  /// A temporary child restarts only if that was asked for.
  const Node* temporary_wanted_ = nullptr;
  std::optional<caf::error> exit_reason_;
  Instant start_at_;
  Instant next_review_;
};

}  // namespace

caf::actor start_supervisor(caf::actor_system& system, const std::shared_ptr<Node>& node) {
  std::vector<Child> children;
  for (const auto& child : node->children_now()) {
    children.push_back({child});
    if (!child->is_removed()) {
      start_child(system, children.back());
    }
  }
  return caf::actor_cast<caf::actor>(system.spawn<SupervisorActor>(node, std::move(children)));
}

void notify_supervisor(const Node& node) {
  std::unique_lock lock{node.mutex};
  const auto supervisor = caf::actor_cast<Handle>(node.mailbox);
  lock.unlock();
  if (supervisor) {
    compat::tell(supervisor, Review{});
  }
}

void register_messages() {
  TICKTALLY_REGISTER_MESSAGES(ticktally_supervision);
}

}  // namespace ticktally::supervision
