#include "runtime/calls/letter_calls.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text/number.hpp"

namespace ticktally::calls {
namespace {

async::Task<> remedy_counter(sql::Database& database, const std::string& counter, Remedy remedy,
                             LetterCounts& counts) {
  constexpr std::size_t at_once = 5000;
  std::optional query{sql::LetterQuery{.most = at_once, .until = async::wall_time()}};
  while (query) {
    auto change = remedy == Remedy::retry ? database.retry_some(counter, *query)
                                          : database.drop_some(counter, *query);
    const auto some = co_await change;
    counts.done += some.done;
    counts.passed_over += some.passed_over;
    counts.parked += some.parked;
    counts.reason = some.parked > 0 ? some.reason : counts.reason;
    query = some.next;
  }
}

std::vector<std::string> dotted_parts(const std::string& text) {
  std::vector<std::string> parts(1);
  for (const char letter : text) {
    if (letter == '.') {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  return parts;
}

async::Task<bool> settle_timer_letter(const Jobs& jobs, const std::vector<std::string>& parts,
                                      Remedy remedy) {
  auto& rule = jobs.rule(parts[1]);
  const auto queues = co_await rule.all_queues();
  const auto queue =
      std::ranges::find(queues, parts.size() == 5 ? parts[2] : "", &actors::ActionQueue::action);
  const int partition = parse_integer<int>(parts[parts.size() - 2]).value_or(-1);
  if (queue == queues.end() || partition < 0 || partition >= redis::partitions) {
    co_return false;
  }
  if (remedy == Remedy::drop) {
    co_return co_await (*queue)->letters.drop(partition, parts.back());
  }
  const auto retried = co_await (*queue)->letters.retry(partition, parts.back());
  co_await rule.hint();
  co_return retried;
}

}  // namespace

async::Task<bool> remedy_letter(const Jobs& jobs, std::string letter, Remedy remedy) {
  const auto parts = dotted_parts(letter);
  if ((parts.size() == 4 || parts.size() == 5) && parts[0] == "t") {
    co_return co_await settle_timer_letter(jobs, parts, remedy);
  }
  if (parts.size() != 3 || parts[0] != "c") {
    co_return false;
  }
  const auto& name = jobs.counter(parts[1]).stored_name;
  auto& database = jobs.sql->database;
  auto settled =
      remedy == Remedy::retry ? database.retry(name, parts[2]) : database.drop(name, parts[2]);
  co_return co_await settled;
}

async::Task<LetterCounts> remedy_some_letters(const Jobs& jobs, std::vector<std::string> letters,
                                              Remedy remedy) {
  constexpr std::size_t most = 1000;
  if (letters.size() > most) {
    throw Error{Fault::too_large, fmt::format("{} letters at most", most)};
  }
  LetterCounts counts;
  for (auto& letter : letters) {
    const bool of_counter = letter.starts_with("c.");
    try {
      const bool found = co_await remedy_letter(jobs, std::move(letter), remedy);
      ++(found ? counts.done : counts.passed_over);
    } catch (const Error& error) {
      if (error.fault() == Fault::unavailable) {
        throw;
      }
      const bool stays = of_counter && error.fault() == Fault::conflict && remedy == Remedy::retry;
      ++(stays ? counts.parked : counts.passed_over);
      counts.reason = stays ? error.what() : counts.reason;
    }
  }
  co_return counts;
}

async::Task<LetterCounts> remedy_letters(const Jobs& jobs, std::string name, Remedy remedy) {
  // An empty name, as from an unset shell variable, must not stand for every name.
  if (name.empty()) {
    throw Error{Fault::invalid, "name: expected the name of a rule or counter"};
  }
  jobs.require_rule_or_counter(name);
  LetterCounts counts;
  if (jobs.rules.contains(name)) {
    auto& rule = jobs.rule(name);
    const auto now = co_await rule.timers.now();
    const auto queues = co_await rule.all_queues();
    for (auto* queue : queues) {
      auto& letters = queue->letters;
      auto change = remedy == Remedy::retry ? letters.retry_all(now) : letters.drop_all(now);
      const auto changed = co_await std::move(change);
      counts.done += changed.changed;
      counts.passed_over += changed.passed_over;
    }
    co_await rule.hint();
  }
  if (jobs.counters.contains(name)) {
    co_await remedy_counter(jobs.sql->database, jobs.counter(name).stored_name, remedy, counts);
  }
  co_return counts;
}

}  // namespace ticktally::calls
