#pragma once

#include <caf/actor.hpp>
#include <caf/fwd.hpp>
#include <cstdint>
#include <functional>
#include <future>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <ticktally/time.hpp>

namespace ticktally {

/// Which children restart with one that has ended.
enum class Strategy {
  one_for_one,
  one_for_all,
  rest_for_one,  ///< Those that were started after it.
};

/// After which exits a child restarts.
enum class Restart {
  permanent,  ///< Any.
  transient,  ///< Any but a normal exit and `user_shutdown`.
  temporary,  ///< None, and not with its siblings either.
};

/// How a supervisor treats its children.
struct Supervision {
  Strategy strategy = Strategy::one_for_one;
  /// With more restarts than this within `window`, it stops its children and fails.
  int max_restarts = 10;
  Duration window = std::chrono::minutes{1};
  /// A restart waits `backoff`, doubled for each earlier one in the window, up to `max_backoff`.
  Duration backoff{10};
  Duration max_backoff = std::chrono::seconds{5};
};

/// A node of the tree: a worker if it has `start`, and otherwise the supervisor of `children`.
struct ChildSpec {
  /// Unique in the whole tree.
  std::string name;
  std::string type = "Supervisor";
  Restart restart = Restart::permanent;

  /// Spawns the worker. If it throws, that counts as a failure of the child.
  std::function<caf::actor(caf::actor_system&)> start;
  /// How long a worker has between the exit message `user_shutdown` and being killed.
  Duration shutdown = std::chrono::seconds{5};

  Supervision supervision;
  /// Started in this order, and stopped in the reverse.
  std::vector<ChildSpec> children;

  /// The sibling before this child does not wait for it to stop: the two are stopped together.
  bool stop_with_previous = false;
};

struct NodeStatus {
  enum class State { running, restarting, stopped };

  std::string name;
  std::string type;
  State state = State::stopped;
  /// Never goes down, also when a supervisor above restarts.
  std::uint64_t restarts = 0;
  std::string last_error;
  std::vector<NodeStatus> children;
};

struct FailureReport {
  enum class Phase {
    start,
    run,
    stop,    ///< It outstayed its `shutdown`.
    budget,  ///< Its restart would be one too many, so the supervisor gives up.
  };

  std::string supervisor;
  std::string child;
  Phase phase = Phase::run;
  std::string reason;

  [[nodiscard]] std::string text() const;
};

/// Both are called on CAF's threads.
struct SupervisorHooks {
  std::function<void(const FailureReport&)> on_failure;
  /// The root has ended, after all below it.
  std::function<void(bool gave_up)> on_end;
};

/// A running tree of supervisors and workers, after Erlang's. Thread-safe. `register_types` must
/// have been called before the actor system was made.
class Supervisor {
 public:
  /// Starts the whole tree, depth first, before it returns.
  /// @throws Error if a name is used twice, or the root is a worker.
  Supervisor(caf::actor_system& system, const ChildSpec& root, SupervisorHooks hooks = {});
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  /// Calls `stop`, and does not wait.
  ~Supervisor();

  /// Begins to stop the tree.
  void stop();
  /// Likewise, and kills every worker that has not stopped within `limit`.
  void stop(Duration limit);
  /// Blocks until the root has ended. Not for an actor's thread.
  void wait();

  /// Adds a last child to the supervisor named `parent`, which starts it. The future is ready once
  /// the child has been started, or the tree has ended.
  /// @throws Error if no supervisor has that name, or a name in `child` is in use.
  std::future<void> add(std::string_view parent, const ChildSpec& child);

  /// Takes a child out of the tree, so that its names are free at once, and stops it for good. Each
  /// of its workers has its `shutdown` to stop, or `grace` if that is longer, unless its supervisor
  /// stops too. The future is ready once they have ended and their `start` functions, with all that
  /// those hold, are destroyed.
  /// @throws Error if no child has that name.
  std::future<void> remove(std::string_view name, Duration grace = {});

  /// Kills a worker, or stops a supervisor, and has it restarted at once and outside the budget.
  /// For the root, does so to each of its children, and counts that as a restart of the root. False
  /// if no node has that name.
  bool restart(std::string_view name);

  [[nodiscard]] NodeStatus status() const;

  /// The root's actor, which ends after all below it. Null once it has ended.
  [[nodiscard]] caf::actor root() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace ticktally
