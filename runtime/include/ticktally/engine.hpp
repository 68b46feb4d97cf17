#pragma once

#include <caf/fwd.hpp>
#include <functional>
#include <memory>
#include <string_view>

#include <ticktally/caf_error.hpp>
#include <ticktally/config.hpp>
#include <ticktally/error.hpp>
#include <ticktally/handler.hpp>
#include <ticktally/handles.hpp>
#include <ticktally/supervisor.hpp>

namespace ticktally {

/// Call it once, before the actor system is made.
void register_types();

/// Gives the configuration as it should be now, such as by `load_config`. It may throw `Error`.
using ConfigLoader = std::function<Config()>;

/// Both jobs, as supervised actors in the host's actor system, which must outlive the engine. It
/// takes no signal, never exits, and listens only if `http.listen` is set. Thread-safe.
class Engine {
 public:
  /// Starts the actors. They wait for servers that are down. The deliveries of a rule whose
  /// `actor` is not among `handlers` are left to an engine that has it.
  /// @throws Error if the configuration is invalid, a handler is null or `http.listen` cannot be
  /// bound.
  Engine(caf::actor_system& system, Config config, const Handlers& handlers = {});
  /// Likewise, for an engine that can reload by itself: `reload()` and `POST /v1/reload` call
  /// `load`, on any thread.
  Engine(caf::actor_system& system, Config config, const Handlers& handlers, ConfigLoader load);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  /// Stops, waits, and ends its threads. Not for an actor's thread.
  ~Engine();

  /// Changes to this configuration while the engine runs, and touches nothing that is the same in
  /// both. It blocks, so it is not for an actor's thread.
  /// @throws Error, with nothing changed, if `config` is invalid or a change needs a restart.
  ConfigChanges reload(Config config);
  /// Likewise, to the configuration that the engine's `ConfigLoader` gives.
  /// @throws Error also if the engine has no loader.
  ConfigChanges reload();

  /// Begins to stop. Work that is under way has 10 s to finish.
  void stop();

  /// Blocks until the engine has ended. False if that was because its actors kept failing.
  bool wait();

  [[nodiscard]] NodeStatus tree() const;

  /// The same actors for the engine's whole life, whatever restarts behind them.
  [[nodiscard]] TimersHandle timers() const;
  [[nodiscard]] CountersHandle counters() const;
  [[nodiscard]] EngineHandle handle() const;

  /// The root of the tree. Monitor it to learn of the engine's end without blocking. Its exit
  /// reason is `user_shutdown` after `stop`, and any other if its actors kept failing.
  [[nodiscard]] caf::actor root() const;

  /// Puts another actor, such as one that has been restarted, in the place of a handler.
  /// @throws Error if it is null, or the engine was not made with that name.
  void replace_handler(std::string_view name, Handler handler);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ticktally
