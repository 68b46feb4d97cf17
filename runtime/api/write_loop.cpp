#include "runtime/api/write_loop.hpp"

#include <map>

#include "runtime/api/auth.hpp"
#include "runtime/api/cors.hpp"
#include "runtime/api/timer_sets.hpp"

namespace ticktally::api {
namespace {

/// A larger body would keep the thread's other connections waiting while it is parsed.
bool is_small_write(const http::Request& request) {
  constexpr std::size_t most_bytes = std::size_t{16} * 1024;
  return request.body.size() <= most_bytes &&
         ((request.method == "POST" && request.target.starts_with("/v1/counters/")) ||
          (request.method == "PUT" && request.target.starts_with("/v1/timers/")));
}

}  // namespace

struct WriteLoop::Work {
  ~Work() { scope->cancel(); }

  OnFailure on_failure;
  /// By the counter's `number`. The queue of a counter that is gone stays, empty and unused.
  std::map<std::uint64_t, actors::AdditionQueue> queues;
  /// Made for the first timer.
  std::optional<TimerSets> timers;
  http::Outbox outbox;
  async::Gate requests;
  std::optional<async::Scope> scope;
};

/// Requests that have arrived together. It lasts until the last has its answer.
struct WriteLoop::Arrived {
  async::Gate::Pass pass;
  std::shared_ptr<const Jobs> jobs;
  std::vector<http::Exchange> exchanges;
};

/// Those of them that are ready additions to one counter. They share one task.
struct WriteLoop::Likes {
  actors::CounterContext* counter = nullptr;
  std::vector<redis::Addition> additions;
  std::vector<http::Exchange*> exchanges;
};

WriteLoop::~WriteLoop() {
  const async::Promise<async::Done> ended;
  thread_.post([this, ended] {
    work_.reset();
    ended.set({});
  });
  async::block_on(ended.future());
}

void WriteLoop::open(OnFailure on_failure) {
  thread_.post([this, on_failure = std::move(on_failure)] {
    // The old requests get their 503s here, after which their connections may bring new ones.
    work_.reset();
    work_ = std::make_shared<Work>();
    work_->on_failure = on_failure;
    work_->scope.emplace([this, &io = thread_, weak = std::weak_ptr{work_}](Duration delay) {
      const auto run_if_open = [this, weak] {
        if (!weak.expired()) {
          run([] {});
        }
      };
      io.post(run_if_open, delay);
    });
    work_->scope->spawn(keep_connections());
  });
}

async::Future<async::Done> WriteLoop::close() {
  const async::Promise<async::Done> closed;
  thread_.post([this, closed] {
    const auto drain = [](Work& work) -> async::Task<async::Done> {
      co_await work.requests.close();
      work.outbox.send();
      co_return async::Done{};
    };
    work_ ? work_->scope->spawn(async::fulfil(drain(*work_), closed)) : closed.set({});
  });
  return closed.future();
}

std::vector<http::Exchange> WriteLoop::take(std::vector<http::Exchange> exchanges) {
  auto pass = work_ ? work_->requests.enter() : nullptr;
  if (!pass) {
    return exchanges;
  }
  auto arrival = std::make_shared<Arrived>(Arrived{std::move(pass), services_.jobs()});
  arrival->exchanges.reserve(exchanges.size());
  std::vector<http::Exchange> others;
  for (auto& exchange : exchanges) {
    const bool is_own = is_small_write(exchange.request) &&
                        !under_foreign_name(exchange.request, arrival->jobs->config.http);
    (is_own ? arrival->exchanges : others).push_back(std::move(exchange));
  }
  run([&] { serve(std::exchange(arrival, nullptr)); });
  return others;
}

// A connection that has died while idle is thus replaced before a request needs it.
async::Task<> WriteLoop::keep_connections() {
  for (;;) {
    co_await async::sleep(std::chrono::seconds{5});
    try {
      if (!work_->queues.empty() || work_->timers) {
        const auto topology = co_await services_.redis.topology();
        std::vector<redis::Command> pings;
        for (const auto& master : topology->masters) {
          pings.emplace_back("PING").to(master);
        }
        co_await services_.redis.try_each(std::move(pings));
      }
    } catch (const Error&) {
      // The next command opens a new connection.
    }
  }
}

void WriteLoop::serve(const Arrival& arrival) {
  const auto& jobs = *arrival->jobs;
  std::map<actors::CounterContext*, Likes> by_counter;
  for (auto& exchange : arrival->exchanges) {
    try {
      auto found = find_route(*this, jobs, exchange.request);
      auto* routed = std::get_if<Routed>(&found);
      const auto prepare =
          routed != nullptr && !is_operators_change(*routed) ? routed->route.prepare : nullptr;
      if (routed == nullptr) {
        answer(exchange, std::get<http::Response>(std::move(found)), jobs);
      } else if (auto ready = prepare != nullptr ? prepare(routed->call) : std::nullopt) {
        auto& likes = by_counter.try_emplace(ready->counter, Likes{ready->counter}).first->second;
        likes.additions.push_back(std::move(ready->addition));
        likes.exchanges.push_back(&exchange);
      } else {
        work_->scope->spawn(serve_alone(exchange, std::move(*routed), arrival));
      }
    } catch (const Error& error) {
      answer(exchange, problem_of(error), jobs);
    }
  }
  for (auto& [counter, likes] : by_counter) {
    work_->scope->spawn(serve_together(std::move(likes), arrival));
  }
}

async::Task<> WriteLoop::serve_alone(http::Exchange& exchange, Routed routed, Arrival arrival) {
  auto response = co_await run_route(std::move(routed));
  answer(exchange, std::move(response), *arrival->jobs);
}

async::Task<> WriteLoop::serve_together(Likes likes, Arrival arrival) {
  const auto added = co_await queue_of(*likes.counter).add(std::move(likes.additions));
  for (std::size_t i = 0; i < likes.exchanges.size(); ++i) {
    const auto& failure = added.failures[i];
    answer(*likes.exchanges[i], failure ? problem_of(*failure) : no_content(), *arrival->jobs);
  }
}

void WriteLoop::answer(http::Exchange& exchange, http::Response response, const Jobs& jobs) {
  share_with_origin(response, exchange.request, jobs.config.http);
  work_->outbox.add(exchange, response);
}

void WriteLoop::run(const std::function<void()>& first) {
  const auto work = work_;
  try {
    first();
    work->scope->run();
    work->outbox.send();
  } catch (const std::exception& error) {
    work_.reset();
    work->on_failure(error.what());
  }
}

actors::AdditionQueue& WriteLoop::queue_of(actors::CounterContext& counter) {
  return work_->queues.try_emplace(counter.number, *work_->scope, counter).first->second;
}

async::Task<> WriteLoop::add(actors::CounterContext& counter, redis::Addition addition) {
  std::vector<redis::Addition> additions;
  additions.push_back(std::move(addition));
  const auto added = co_await queue_of(counter).add(std::move(additions));
  if (const auto& failure = added.failures.front()) {
    throw Error{*failure};
  }
}

async::Task<std::optional<Time>> WriteLoop::set_timer(actors::RuleContext& rule,
                                                      TimerRequest request) {
  auto& timers = work_->timers ? *work_->timers : work_->timers.emplace(*work_->scope);
  return async::awaited(timers.set(rule, std::move(request)));
}

}  // namespace ticktally::api
