#include "runtime/calls/counter_calls.hpp"
#include "runtime/handles/handle_actors.hpp"

namespace ticktally::handles {
namespace {

std::int64_t narrowed(const Figure& figure) {
  if (!fits_64_bits(figure.number)) {
    throw Error{Fault::too_large, "the count does not fit in 64 bits"};
  }
  return static_cast<std::int64_t>(figure.number);
}

Count public_count(const FieldCount& count) {
  const auto total = calls::readable(count).total();
  Count result{
      narrowed(total), narrowed(count.stored), narrowed(count.pending), narrowed(count.parked),
      count.row,       count.type.scale};
  if (total.known || count.type.merge == Merge::sum) {
    result.value = count.type.text(total);
  }
  return result;
}

class CountersState : public HandleState<CountersHandle> {
 public:
  using HandleState::HandleState;

  Behavior make_behavior() override {
    return {
        [this](const AddStep& one) {
          const AddSteps request{one.counter,
                                 {{one.id, one.step, one.decimal_step}},
                                 one.idempotency_key,
                                 one.column,
                                 one.bucket};
          return accept<Done>([&](auto& jobs) { return add(jobs, request); });
        },
        [this](const AddSteps& request) {
          return accept<Done>([&](auto& jobs) { return add(jobs, request); });
        },
        [this](const GetCount& one) {
          const GetCounts request{one.counter, {one.id}, one.column, one.bucket};
          return accept<Count>([&](auto& jobs) { return first_of(read(jobs, request)); });
        },
        [this](const WriteValue& request) {
          return accept<Done>([&](auto& jobs) { return write(jobs, request); });
        },
        [this](const GetCounts& request) {
          return accept<Counts>([&](auto& jobs) { return read(jobs, request); });
        },
        [this](const GetTop& request) {
          return accept<TopCounts>([&](auto& jobs) {
            auto& counter = jobs.counter(request.counter);
            const calls::CounterTarget target{counter.shape, request.column, request.bucket};
            return public_top(calls::top_of(counter, target, request.limit));
          });
        },
        [this](const SetMember& request) {
          return accept<Membership>(
              [&](auto& jobs) { return apply_member(jobs, request, request.joins); });
        },
        [this](const GetMember& request) {
          return accept<Membership>(
              [&](auto& jobs) { return apply_member(jobs, request, std::nullopt); });
        },
        resume_tasks(),
    };
  }

 private:
  async::Task<Done> add(const Jobs& jobs, const AddSteps& request) {
    auto& counter = jobs.counter(request.counter);
    const calls::CounterTarget target{counter.shape, request.column, request.bucket};
    calls::NewAddition addition{target, request.steps.size(), request.idempotency_key};
    for (const auto& [id, step, decimal_step] : request.steps) {
      if (decimal_step.empty()) {
        addition.add(id, step, id);
      } else {
        addition.add_decimal(id, decimal_step, id);
      }
    }
    return send(counter, std::move(addition).take());
  }

  async::Task<Done> write(const Jobs& jobs, const WriteValue& request) {
    auto& counter = jobs.counter(request.counter);
    const calls::CounterTarget target{counter.shape, request.column, request.bucket};
    calls::NewAddition addition{target, 1, request.idempotency_key};
    addition.write(request.id, request.value);
    return send(counter, std::move(addition).take());
  }

  async::Task<Done> send(actors::CounterContext& counter, redis::Addition addition) {
    actors::Add add;
    add.additions.push_back(std::move(addition));
    const auto& aggregator = counter.aggregator_for(add);
    return added(ask<actors::Added>(aggregator, std::move(add), caf::infinite));
  }

  static async::Task<Done> added(async::Future<actors::Added> future) {
    const auto answer = co_await future;
    if (const auto& failure = answer.failures.front()) {
      throw Error{*failure};
    }
    co_return Done{};
  }

  static async::Task<Counts> read(const Jobs& jobs, const GetCounts& request) {
    auto& counter = jobs.counter(request.counter);
    const calls::CounterTarget target{counter.shape, request.column, request.bucket};
    return read_fields(counter, target.fields_of(request.ids, calls::most_ids_read));
  }

  static async::Task<Counts> read_fields(actors::CounterContext& counter,
                                         std::vector<std::string> fields) {
    Counts counts;
    if (!fields.empty()) {
      const auto answer = co_await counter.read(std::move(fields));
      for (const auto& count : answer) {
        counts.counts.push_back(public_count(count));
      }
    }
    co_return counts;
  }

  template <class Request>
  static async::Task<Membership> apply_member(const Jobs& jobs, Request request,
                                              std::optional<bool> wanted) {
    auto& counter = jobs.counter(request.counter);
    const calls::CounterTarget target{counter.shape, request.column, request.bucket};
    const calls::Member member{counter, request.member};
    co_return co_await member.apply(target, request.id, wanted);
  }

  static async::Task<Count> first_of(async::Task<Counts> reading) {
    const auto counts = co_await std::move(reading);
    co_return counts.counts.front();
  }

  static async::Task<TopCounts> public_top(async::Future<sql::Top> asked) {
    const auto top = co_await asked;
    TopCounts counts{.scale = top.type.scale};
    for (const auto& [id, stored] : top.rows) {
      counts.top.push_back({id, narrowed(stored), top.type.text(stored)});
    }
    co_return counts;
  }
};

}  // namespace

CountersHandle spawn_counters(caf::actor_system& system, Services& services) {
  return actors::spawn<CountersState>(system, "CountersHandle", services);
}

}  // namespace ticktally::handles
