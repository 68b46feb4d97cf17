#include <deque>
#include <map>

#include "actors/actor_state.hpp"
#include "actors/counters/count.hpp"
#include "actors/counters/counter_actors.hpp"
#include "core/async/batcher.hpp"

namespace ticktally::actors {
namespace {

/// One read is under way at a time. A request that comes meanwhile waits for the next, since this
/// one may have begun before an increment that its sender knows of.
class CountReaderState : public ActorState<CountReader> {
 public:
  CountReaderState(Self& self, CounterContext& counter)
      : ActorState(self, counter.log), counter_(counter) {}

  Behavior make_behavior() override {
    return {resume_tasks(), [this](Read& request) { accept(std::move(request)); }};
  }

 private:
  using Answer = async::Promise<std::vector<FieldCount>>;

  static constexpr std::size_t most_waiting = 20'000;
  static constexpr std::size_t fields_per_read = 1'000;

  void accept(Read request) {
    if (waiting_fields_ >= most_waiting) {
      return request.counts.fail(Error{Fault::unavailable, "too many reads are waiting"});
    }
    waiting_fields_ += request.fields.size();
    reads_.add(std::move(request));
  }

  async::Task<> read_some(std::deque<Read>& waiting) {
    std::vector<std::string> fields;
    std::map<std::string, std::size_t> positions;
    std::vector<std::pair<std::vector<std::size_t>, Answer>> asked;
    for (; !waiting.empty() && fields.size() < fields_per_read; waiting.pop_front()) {
      auto& [wanted, reply] = waiting.front();
      waiting_fields_ -= wanted.size();
      auto& own = asked.emplace_back(std::vector<std::size_t>{}, std::move(reply)).first;
      for (const auto& field : wanted) {
        const auto [position, added] = positions.try_emplace(field, fields.size());
        if (added) {
          fields.push_back(field);
        }
        own.push_back(position->second);
      }
    }
    try {
      const auto counts = co_await read_counts(counter_, fields);
      for (auto& [own, reply] : asked) {
        std::vector<FieldCount> answer;
        for (const auto position : own) {
          answer.push_back(counts[position]);
        }
        reply.set(std::move(answer));
      }
    } catch (const Error& error) {
      for (auto& [own, reply] : asked) {
        reply.fail(error);
      }
    }
  }

  std::size_t waiting_fields_ = 0;
  CounterContext& counter_;
  async::Batcher<Read> reads_{scope(), [this](auto& waiting) { return read_some(waiting); }};
};

}  // namespace

CountReader spawn_count_reader(caf::actor_system& system, CounterContext& counter) {
  return spawn<CountReaderState>(system, "CountReader", counter);
}

}  // namespace ticktally::actors
