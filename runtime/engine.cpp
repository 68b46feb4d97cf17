#include <fmt/format.h>

#include <atomic>
#include <mutex>

#include <ticktally/engine.hpp>

#include "adapters/http_server/server.hpp"
#include "core/limits.hpp"
#include "runtime/api/api_actor.hpp"
#include "runtime/reload.hpp"
#include "runtime/services.hpp"
#include "runtime/supervisor/node.hpp"
#include "runtime/tree.hpp"
#include "runtime/unknown_name.hpp"

namespace ticktally {
namespace {

Handler checked(std::string_view name, Handler handler) {
  if (!handler) {
    throw Error{Fault::invalid, std::string{"the handler is null: "}.append(name)};
  }
  return handler;
}

}  // namespace

void register_types() {
  compat::register_caf_types();
  actors::register_messages();
  supervision::register_messages();
  api::register_messages();
  TICKTALLY_REGISTER_MESSAGES(ticktally_handles);
  TICKTALLY_REGISTER_MESSAGES(ticktally_operations);
}

struct Engine::State {
  State(caf::actor_system& system, Config config, const Handlers& handlers, ConfigLoader loader)
      : load(std::move(loader)), services(std::move(config)) {
    for (const auto& [name, handler] : handlers) {
      services.handlers[name].set(checked(name, handler));
    }
    auto root = job_tree(services);
    if (!services.jobs()->config.http.listen.empty()) {
      listen(root);
    }
    const auto log_failure = [this](const FailureReport& report) {
      services.log.repeated(LogLevel::error, report.reason, report.text());
      services.incidents.note("actor", {.subject = "engine", .text = report.text()},
                              std::chrono::minutes{1});
    };
    // The handles stop first, so that the jobs finish what was sent to them.
    const auto stop_jobs = [this](bool) {
      const auto spent = std::chrono::steady_clock::now() - stop_began.load();
      supervisor->stop(std::chrono::ceil<Duration>(drain_time - spent));
    };
    front.emplace(system, handle_tree(services, timers, counters, handle),
                  SupervisorHooks{log_failure, stop_jobs});
    const auto on_end = [this](bool root_gave_up) {
      gave_up = root_gave_up;
      if (!root_gave_up) {
        services.log.info("stopped");
      }
      front->stop();
    };
    services.supervisor = &supervisor.emplace(system, root, SupervisorHooks{log_failure, on_end});
    root_actor = supervisor->root();
  }

  void listen(ChildSpec& root) {
    const auto jobs = services.jobs();
    const auto& config = jobs->config;
    std::vector<http::Server::Thread> threads;
    while (std::ssize(threads) < http_thread_count(config.engine)) {
      auto& thread = services.http_threads.emplace_back();
      auto& loop = api.loops.emplace_back(services, thread);
      threads.push_back({&thread, [this, &loop](std::vector<http::Exchange> exchanges) {
                           api.serve(loop.take(std::move(exchanges)));
                         }});
    }
    const auto endpoint = parse_endpoint(config.http.listen);
    server.emplace(threads, endpoint, config.http.idle_timeout, services.http_metrics);
    api.reload = [this] { return reloads.run([this](async::Done&) { return reload(load); }); };
    services.log.info("listening on " + endpoint.text());
    root.children.push_back(
        {.name = "api",
         .children = {
             {.name = "api.routes", .type = "Api", .start = [this](caf::actor_system& system) {
                return api.address.set(api::spawn_api(system, api));
              }}}});
  }

  ConfigChanges reload(const ConfigLoader& loader) {
    const std::scoped_lock lock{reloading};
    if (!loader) {
      throw Error{Fault::conflict,
                  "the program that embeds this engine has given it no way to reload"};
    }
    if (stopping) {
      throw Error{Fault::unavailable, "the engine is stopping"};
    }
    try {
      auto changes = reload_jobs(loader(), services, *supervisor);
      services.reload_refused = false;
      services.incidents.clear("reload", "engine");
      services.log.info(fmt::format(
          "reloaded; added: [{}], changed: [{}], removed: [{}]", fmt::join(changes.added, ", "),
          fmt::join(changes.changed, ", "), fmt::join(changes.removed, ", ")));
      return changes;
    } catch (const Error& error) {
      services.reload_refused = true;
      services.incidents.note(
          "reload",
          {.subject = "engine",
           .text = fmt::format("the last reload was refused: {}", error.what())},
          limits::duration);
      services.log.error(
          fmt::format("the reload is refused, and nothing has changed: {}", error.what()));
      throw Error{Fault::invalid, error.what()};
    }
  }

  ConfigLoader load;
  std::mutex reloading;
  std::atomic<bool> stopping = false;
  std::atomic<std::chrono::steady_clock::time_point> stop_began;
  Services services;
  api::ApiContext api{services};
  std::optional<http::Server> server;
  std::atomic<bool> gave_up = false;
  TimersHandle timers;
  CountersHandle counters;
  EngineHandle handle;
  caf::actor root_actor;
  std::optional<Supervisor> front;
  std::optional<Supervisor> supervisor;
  /// For the route, whose actor must not block. Last, so that a reload ends before what it uses.
  async::BackgroundThread reloads;
};

Engine::Engine(caf::actor_system& system, Config config, const Handlers& handlers)
    : Engine(system, std::move(config), handlers, nullptr) {}

Engine::Engine(caf::actor_system& system, Config config, const Handlers& handlers,
               ConfigLoader load) {
  validate(config);
  state_ = std::make_unique<State>(system, std::move(config), handlers, std::move(load));
}

ConfigChanges Engine::reload(Config config) {
  return state_->reload([&] { return std::move(config); });
}

ConfigChanges Engine::reload() {
  return state_->reload(state_->load);
}

Engine::~Engine() {
  stop();
  wait();
}

void Engine::stop() {
  if (state_->stopping.exchange(true)) {
    return;
  }
  state_->stop_began = std::chrono::steady_clock::now();
  const auto jobs = state_->services.jobs();
  for (const auto& [name, rule] : jobs->rules) {
    rule->closing = true;
  }
  state_->front->stop();
}

bool Engine::wait() {
  state_->supervisor->wait();
  state_->front->wait();
  return !state_->gave_up;
}

NodeStatus Engine::tree() const {
  return state_->supervisor->status();
}

TimersHandle Engine::timers() const {
  return state_->timers;
}

CountersHandle Engine::counters() const {
  return state_->counters;
}

EngineHandle Engine::handle() const {
  return state_->handle;
}

caf::actor Engine::root() const {
  return state_->root_actor;
}

void Engine::replace_handler(std::string_view name, Handler handler) {
  find_named(state_->services.handlers, "handler", name).set(checked(name, std::move(handler)));
}

}  // namespace ticktally
