#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include <ticktally/caf_error.hpp>

#include "actors/address.hpp"
#include "actors/protocols.hpp"
#include "adapters/telemetry/log.hpp"
#include "core/async/scope.hpp"
#include "core/async/signal.hpp"

namespace ticktally::actors {

/// How long an actor waits after an outage has failed its work.
inline constexpr Duration retry_pause{200};

/// What the state classes of all actors share. An actor's work is written as tasks, which run from
/// its mailbox, one at a time, and are destroyed when it ends. An exception that escapes a task
/// ends the actor.
class Tasks {
 public:
  Tasks(caf::scheduled_actor& self, async::RunQueue::Wake wake, Log log);
  virtual ~Tasks() = default;

  /// Destroys the tasks, which must go before the members that they use.
  void cancel() { scope_.cancel(); }

 protected:
  /// Finishes the work in hand when the supervisor stops the actor. `stopping` holds by then.
  virtual async::Task<> drain() { co_return; }

  [[nodiscard]] bool stopping() const { return stopping_; }
  [[nodiscard]] const Log& log() const { return log_; }
  [[nodiscard]] const async::Clock& clock() const { return scope_.clock(); }
  async::Scope& scope() { return scope_; }

  /// The handler of `Wake`, which every behaviour lists.
  auto resume_tasks() {
    return [this](Wake) { scope_.run(); };
  }

  /// Runs a task, and says whether it ended without an `Error`. An outage has been logged where it
  /// was met; any other error is logged here.
  async::Task<bool> attempt(async::Task<> task);

 private:
  async::Task<> stop(caf::scheduled_actor& self, caf::error reason);

  Log log_;
  bool stopping_ = false;
  async::Scope scope_;
};

/// The answer that a request still awaits. If it is destroyed unsent the sender gets an error at
/// once, where CAF 0.17 would let it time out.
template <class T>
class PendingReply {
 public:
  explicit PendingReply(caf::typed_response_promise<T> promise) : promise_(std::move(promise)) {}
  PendingReply(PendingReply&& other) noexcept
      : promise_(std::exchange(other.promise_, std::nullopt)) {}
  PendingReply& operator=(PendingReply&&) = delete;
  ~PendingReply() {
    if (promise_) {
      fail({Fault::unavailable, "an actor is restarting"});
    }
  }

  /// What the message handler returns.
  [[nodiscard]] caf::result<T> later() const { return *promise_; }

  void send(T answer) { std::exchange(promise_, std::nullopt)->deliver(std::move(answer)); }
  void fail(const Error& error) {
    std::exchange(promise_, std::nullopt)->deliver(to_caf_error(error));
  }

 private:
  std::optional<caf::typed_response_promise<T>> promise_;
};

/// The base of the state class of an actor with the protocol `Handle`.
template <class Handle>
class ActorState : public Tasks {
 public:
  using Actor = Handle;
  using Self = typename Handle::base;
  using Behavior = typename Self::behavior_type;

  ActorState(Self& self, Log log) : Tasks(self, waker(self), std::move(log)), self_(self) {}

  virtual Behavior make_behavior() = 0;

 protected:
  /// Sends a request now; the answer can be awaited later.
  /// The default timeout is longer than Redis may stay silent.
  template <class Answer, class Receiver, class Message, class Timeout = std::chrono::seconds>
  async::Future<Answer> ask(const Address<Receiver>& address, Message message,
                            Timeout timeout = std::chrono::seconds{20}) {
    const async::Promise<Answer> promise;
    if (const auto receiver = address.get()) {
      compat::request(self_, receiver, timeout, std::move(message))
          .then([promise](Answer& answer) { promise.set(std::move(answer)); },
                [promise](caf::error& error) { promise.fail(from_caf_error(error)); });
    }
    return promise.future();
  }

  /// Takes over the answer to the request that is being handled.
  template <class Answer>
  PendingReply<Answer> defer_reply() {
    return PendingReply<Answer>{self_.template make_response_promise<Answer>()};
  }

  /// Answers the request that is being handled with what a task returns or throws.
  template <class Answer>
  caf::result<Answer> answer(async::Task<Answer> task) {
    auto reply = defer_reply<Answer>();
    auto later = reply.later();
    scope().spawn(reply_with(std::move(task), std::move(reply)));
    return later;
  }

 private:
  template <class Answer>
  static async::Task<> reply_with(async::Task<Answer> task, PendingReply<Answer> reply) {
    try {
      reply.send(co_await std::move(task));
    } catch (const Error& error) {
      reply.fail(error);
    }
  }

  static async::RunQueue::Wake waker(Self& self) {
    return [address = self.address()](Duration delay) {
      if (const auto actor = caf::actor_cast<Protocol<>>(address)) {
        compat::tell(actor, Wake{}, delay);
      }
    };
  }

  Self& self_;
};

/// The CAF actor around a state class.
template <class Handle>
class StatefulActor : public Handle::base {
 public:
  using Make = std::function<std::unique_ptr<ActorState<Handle>>(typename Handle::base&)>;

  StatefulActor(caf::actor_config& config, const std::string& type, Make make)
      : Handle::base(config), name_("ticktally." + type), make_(std::move(make)) {}

  /// For CAF's own log and metrics.
  const char* name() const override { return name_.c_str(); }

  typename ActorState<Handle>::Behavior make_behavior() override {
    state_ = make_(*this);
    return state_->make_behavior();
  }

  void on_exit() override {
    if (state_) {
      state_->cancel();
      state_.reset();
    }
  }

 private:
  std::string name_;
  Make make_;
  std::unique_ptr<ActorState<Handle>> state_;
};

/// Starts an actor with the state `State(self, context, arguments...)`. The context outlives it.
/// `type` is what the actor is called in the tree, such as `KeyRouter`.
template <class State, class Context, class... Arguments>
typename State::Actor spawn(caf::actor_system& system, const std::string& type, Context& context,
                            Arguments... arguments) {
  using Handle = typename State::Actor;
  return system.spawn<StatefulActor<Handle>>(
      type, typename StatefulActor<Handle>::Make{[&context, arguments...](auto& self) {
        return std::make_unique<State>(self, context, arguments...);
      }});
}

}  // namespace ticktally::actors
