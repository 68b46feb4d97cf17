#include <fmt/core.h>

#include <map>
#include <nlohmann/json.hpp>

#include "runtime/calls/counter_calls.hpp"
#include "runtime/calls/letter_calls.hpp"

namespace ticktally::calls {
namespace {

/// Letters are listed counter by counter, then rule by rule. The lists are named `c.COUNTER` and
/// `t.RULE`, and their letters `c.COUNTER.ID` and `t.RULE.PARTITION.EVENT`. A named action has
/// the list `t.RULE.ACTION`.
struct LetterWalk {
  std::size_t limit = 0;
  Cursor start;
  /// Unless it is empty, only the letters of this id are listed.
  std::string id;
  std::vector<Letter> letters;
  std::size_t bytes = 0;
  Cursor last;
  bool more = false;

  [[nodiscard]] std::size_t room() const { return limit - letters.size(); }
  /// Whether there is room for a letter that has been found.
  bool admit() {
    more = room() == 0 || bytes >= page_bytes;
    return !more;
  }
  [[nodiscard]] bool wants(const std::string& list) const { return !more && list >= start.list; }
  [[nodiscard]] redis::ListPosition after(const std::string& list) const {
    return list == start.list ? start.position : redis::ListPosition{};
  }
};

/// Null for data that is damaged, which may be why the letter is one.
std::string readable_data(const Value& value) {
  try {
    auto data = data_json(value);
    return Json::accept(data) ? data : "null";
  } catch (const Json::exception&) {
    return "null";
  }
}

async::Task<> list_timer_letters(const std::string& list, actors::RuleContext& rule,
                                 actors::ActionQueue& queue, LetterWalk& page) {
  if (!page.wants(list)) {
    co_return;
  }
  const auto after = page.after(list);
  const auto asked = page.room() + 1;
  const auto positions = co_await queue.letters.list(page.id, after, asked);
  for (const auto& position : positions) {
    if (!page.admit()) {
      break;
    }
    page.last = {list, position};
    const auto letter = co_await queue.letters.get(position.partition, position.member);
    if (!letter) {
      continue;
    }
    const auto& occurrence = letter->occurrence;
    page.bytes += occurrence.value.bytes.size();
    page.letters.push_back(
        {fmt::format("{}.{}.{}", list, position.partition, position.member), rule.name,
         occurrence.id, letter->reason, position.time,
         Letter::OfTimer{position.member, rule.settings()->label_of(queue.action), occurrence.due,
                         occurrence.failures, occurrence.cancelled,
                         readable_data(occurrence.value)}});
  }
  page.more |= positions.size() == asked;
}

async::Task<> list_counter_letters(actors::CounterContext& counter, sql::Database& database,
                                   LetterWalk& page) {
  const auto list = "c." + counter.name;
  if (!page.wants(list)) {
    co_return;
  }
  const auto letters =
      co_await counter_letters(counter, database, page.id, page.after(list), page.room() + 1);
  for (const auto& parked : letters) {
    if (!page.admit()) {
      break;
    }
    const auto& field = parked.increment.field;
    const auto& value = parked.increment.value;
    const auto address = counter.shape.read(field);
    page.last = {list, {parked.created, parked.letter}};
    page.bytes += field.size() + value.size();
    page.letters.push_back({fmt::format("{}.{}", list, parked.letter), counter.name,
                            address ? std::optional{counter.shape.id_of(*address)} : std::nullopt,
                            parked.reason, parked.created, std::nullopt,
                            Letter::OfCounter{field, value, parked.outside_totals}});
  }
}

}  // namespace

bool has_letters_in_sql(const Jobs& jobs, const std::string& name) {
  return name.empty() ? !jobs.counters.empty() : jobs.counters.contains(name);
}

async::Task<LetterPage> list_letters(const Jobs& jobs, std::string name, std::string id,
                                     Paging paging) {
  if (!name.empty()) {
    jobs.require_rule_or_counter(name);
  }
  LetterWalk page{paging.limit, paging.start, std::move(id)};
  for (auto& [counter_name, counter] : jobs.counters) {
    if (name.empty() || name == counter_name) {
      co_await list_counter_letters(*counter, jobs.sql->database, page);
    }
  }
  std::map<std::string, std::pair<actors::RuleContext*, actors::ActionQueue*>> lists;
  for (auto& [rule_name, rule] : jobs.rules) {
    if (name.empty() || name == rule_name) {
      const auto queues = co_await rule->all_queues();
      for (auto* queue : queues) {
        const auto list =
            fmt::format("t.{}{}{}", rule_name, queue->action.empty() ? "" : ".", queue->action);
        lists[list] = {rule.get(), queue};
      }
    }
  }
  for (const auto& [list, place] : lists) {
    co_await list_timer_letters(list, *place.first, *place.second, page);
  }
  co_return LetterPage{std::move(page.letters), page.more ? cursor_text(page.last) : ""};
}

}  // namespace ticktally::calls
