// An event-based actor sets a timer once the engine is ready, and ends when the engine does.
// Nothing in it blocks.

#include <caf/event_based_actor.hpp>
#include <caf/scoped_actor.hpp>
#include <chrono>
#include <iostream>
#include <string>

#include <ticktally/engine.hpp>

namespace {

using namespace std::chrono_literals;
namespace tt = ticktally;

/// Asks for a second attempt, and takes that one.
tt::Handler::behavior_type reminders(const caf::actor& owner) {
  return {[owner](const tt::Event& event) -> caf::result<void> {
    if (event.attempt == 1) {
      return tt::try_again_in(200ms, "the customer is in a meeting");
    }
    tt::compat::tell(owner, event);
    return caf::unit;
  }};
}

void set_when_ready(caf::event_based_actor* self, const tt::Engine* engine) {
  const auto set = [=](tt::Done) {
    tt::compat::request(*self, engine->timers(), 10s,
                        tt::SetTimer{"reminder", {.id = "7", .in = 100ms}})
        .then(
            [](const tt::PendingTimer& timer) { std::cout << caf::deep_to_string(timer) + '\n'; });
  };
  const auto ask_again = [=](const caf::error&) {
    tt::compat::tell(caf::actor{self}, tt::CheckReady{}, 200ms);
  };
  tt::compat::request(*self, engine->handle(), 10s, tt::CheckReady{}).then(set, ask_again);
}

caf::behavior planner(caf::event_based_actor* self, const tt::Engine* engine) {
  const auto ended = [self](const caf::error& reason) {
    std::cout << (reason == caf::exit_reason::user_shutdown ? "engine stopped\n"
                                                            : "engine gave up\n");
    self->quit();
  };
#if CAF_VERSION_MAJOR >= 1
  self->monitor(engine->root(), ended);
#else
  self->set_down_handler([ended](const caf::down_msg& down) { ended(down.reason); });
  self->monitor(engine->root());
#endif
  set_when_ready(self, engine);
  return {[=](tt::CheckReady) { set_when_ready(self, engine); }};
}

void remind(caf::actor_system& system, const std::string& redis_url) {
  tt::Config config;
  config.redis.url = redis_url;
  config.engine.log_sink = [](const tt::LogRecord& line) {
    std::cout << "log: " + line.text + '\n';
  };
  config.timers["reminder"].action = tt::ActorAction{"reminders"};

  caf::scoped_actor self{system};
  const auto handler = system.spawn(reminders, caf::actor_cast<caf::actor>(self));
  tt::Engine engine{system, config, {{"reminders", handler}}};
  const auto planning = system.spawn(planner, &engine);

  self->receive([](const tt::Event& event) {
    std::cout << "reminded " + event.id + " at attempt " + std::to_string(event.attempt) + '\n';
  });
  engine.stop();
  self->wait_for(planning);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "Usage: reminders REDIS_URL\n";
    return 2;
  }
  tt::register_types();
  caf::actor_system_config settings;
  caf::actor_system system{settings};
  try {
    remind(system, argv[1]);
  } catch (const tt::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
