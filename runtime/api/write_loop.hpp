#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "actors/counters/addition_queue.hpp"
#include "adapters/http_server/server.hpp"
#include "core/async/gate.hpp"
#include "runtime/api/router.hpp"

namespace ticktally::api {

/// Serves the likes and single timers of one HTTP thread on that thread, with a Redis connection of
/// its own. That spares each request two hops between threads.
///
/// The Api actor opens and closes the loop, and fails when the loop does. So the supervisor
/// restarts both together.
class WriteLoop : Backend {
 public:
  using OnFailure = std::function<void(std::string reason)>;

  WriteLoop(Services& services, const async::IoThread& thread)
      : services_(services), thread_(thread) {}
  /// Waits for the thread, and so must not run on it.
  ~WriteLoop() override;
  WriteLoop(const WriteLoop&) = delete;
  WriteLoop& operator=(const WriteLoop&) = delete;

  /// On the thread: serves the requests that are its own, and returns the others.
  std::vector<http::Exchange> take(std::vector<http::Exchange> exchanges);

  /// Any thread may call these. `open` drops the requests under way, which get 503.
  void open(OnFailure on_failure);
  /// Takes no more requests. The future is set once those under way have their answers.
  async::Future<async::Done> close();

 private:
  struct Work;
  struct Likes;
  struct Arrived;
  using Arrival = std::shared_ptr<Arrived>;

  Services& services() override { return services_; }
  async::Task<> add(actors::CounterContext& counter, redis::Addition addition) override;
  async::Task<std::optional<Time>> set_timer(actors::RuleContext& rule,
                                             TimerRequest request) override;

  actors::AdditionQueue& queue_of(actors::CounterContext& counter);
  async::Task<> keep_connections();
  void serve(const Arrival& arrival);
  async::Task<> serve_alone(http::Exchange& exchange, Routed routed, Arrival arrival);
  async::Task<> serve_together(Likes likes, Arrival arrival);
  void answer(http::Exchange& exchange, http::Response response, const Jobs& jobs);
  /// Calls `first`, and then runs the tasks that are ready.
  void run(const std::function<void()>& first);

  Services& services_;
  const async::IoThread& thread_;
  /// Null while the loop is not open.
  std::shared_ptr<Work> work_;
};

}  // namespace ticktally::api
