#include <fmt/core.h>

#include "actors/actor_state.hpp"
#include "actors/counters/counter_actors.hpp"
#include "core/limits.hpp"
#include "core/text/hash.hpp"

namespace ticktally::actors {
namespace {

/// It scans, since key events would cost Redis a message for each INCR and each engine, and need
/// flags that slow all its other writes.
class KeyMoverState : public ActorState<KeyMover> {
 public:
  KeyMoverState(Self& self, CounterContext& counter)
      : ActorState(self, counter.log), counter_(counter) {}

  Behavior make_behavior() override {
    scope().spawn(keep_moving());
    return {resume_tasks()};
  }

 private:
  /// After an engine's death, another scans this much later.
  static constexpr Duration turn = std::chrono::seconds{10};
  /// After a page of 1,000 keys with few to move. A scan then takes a few percent of Redis's time.
  static constexpr Duration pause{20};
  static constexpr std::size_t few_keys = 100;

  async::Task<> keep_moving() {
    for (;;) {
      auto wait = std::max(every(), retry_pause);
      try {
        wait = co_await take_turn();
      } catch (const Error& error) {
        if (error.fault() != Fault::unavailable) {
          counter_.note_finding("keys", StatusFinding::Level::failure, error.what());
        }
      }
      co_await async::sleep(wait);
    }
  }

  /// Returns the time until the next turn.
  async::Task<Duration> take_turn() {
    co_await counter_.keys.require_atomic_move();
    const auto holder = random_id();
    const auto began = clock().now();
    auto renewal = began;
    redis::CountKeys::Page page;
    std::size_t stuck = 0;
    std::string example;
    do {
      if (clock().now() >= renewal) {
        renewal = clock().now() + turn / 4;
        const auto held_for = co_await counter_.keys.claim_scan(holder, turn);
        if (held_for > Duration{}) {
          co_return std::min(held_for, every());
        }
      }
      page = co_await counter_.keys.move_page(page.cursor);
      counter_.metrics.moved_keys += page.moved;
      stuck += page.stuck.size();
      example = page.stuck.empty() ? example : page.stuck.front();
      if (page.moved < few_keys && !page.cursor.empty()) {
        co_await async::sleep(pause);
      }
    } while (!page.cursor.empty());
    report(stuck, example);
    const auto rest =
        std::max(every() - std::chrono::floor<Duration>(clock().now() - began), pause);
    co_await counter_.keys.claim_scan(holder, rest);
    co_return rest;
  }

  void report(std::size_t stuck, const std::string& example) {
    if (stuck == 0) {
      counter_.clear_finding("keys");
    } else {
      counter_.note_finding(
          "keys", StatusFinding::Level::attention,
          fmt::format("keys that stay in Redis, since their values cannot be added: {}, such as "
                      "{}; a decimal value needs `scale`",
                      stuck, example.substr(0, limits::id_bytes)));
    }
  }

  /// A turn outlasts a reload, so it must not be as long as `flush_every` can be.
  [[nodiscard]] Duration every() const {
    return std::min<Duration>(counter_.settings()->counter.flush_every, std::chrono::minutes{1});
  }

  CounterContext& counter_;
};

}  // namespace

KeyMover spawn_key_mover(caf::actor_system& system, CounterContext& counter) {
  return spawn<KeyMoverState>(system, "KeyMover", counter);
}

}  // namespace ticktally::actors
