#include "runtime/calls/letter_calls.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <map>
#include <set>

#include "core/text/number.hpp"

namespace ticktally::calls {
namespace {

/// By the stored names of counters.
using CounterLetters = std::map<std::string, std::set<std::string>>;

template <class Counts>
void add_counts(LetterCounts& sum, const Counts& more) {
  sum.done += more.done;
  sum.passed_over += more.passed_over;
  sum.parked += more.parked;
  sum.reason = more.parked > 0 ? more.reason : sum.reason;
}

async::Task<LetterCounts> remedy_counter(sql::Database& database, std::string counter,
                                         Remedy remedy) {
  constexpr std::size_t at_once = 5000;
  LetterCounts counts;
  std::optional query{sql::LetterQuery{.most = at_once, .until = async::wall_time()}};
  while (query) {
    auto change = remedy == Remedy::retry ? database.retry_some(counter, *query)
                                          : database.drop_some(counter, *query);
    const auto some = co_await change;
    add_counts(counts, some);
    query = some.next;
  }
  co_return counts;
}

async::Task<LetterCounts> remedy_counter_letters(sql::Database& database, CounterLetters listed,
                                                 Remedy remedy) {
  LetterCounts counts;
  for (const auto& [counter, letters] : listed) {
    auto change = remedy == Remedy::retry ? database.retry_listed(counter, letters)
                                          : database.drop_listed(counter, letters);
    const auto some = co_await change;
    add_counts(counts, some);
  }
  co_return counts;
}

/// Does nothing if no rule has this name.
async::Task<LetterCounts> remedy_rule(const Jobs& jobs, std::string name, Remedy remedy) {
  LetterCounts counts;
  if (!jobs.rules.contains(name)) {
    co_return counts;
  }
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
  co_return counts;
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

bool is_of_counter(const std::vector<std::string>& parts) {
  return parts.size() == 3 && parts[0] == "c";
}

async::Task<LetterCounts> remedy_each(const Jobs& jobs, std::vector<std::string> letters,
                                      Remedy remedy) {
  LetterCounts counts;
  for (auto& letter : letters) {
    try {
      const bool found = co_await remedy_letter(jobs, std::move(letter), remedy);
      ++(found ? counts.done : counts.passed_over);
    } catch (const Error& error) {
      if (error.fault() == Fault::unavailable) {
        throw;
      }
      ++counts.passed_over;
    }
  }
  co_return counts;
}

}  // namespace

async::Task<bool> remedy_letter(const Jobs& jobs, std::string letter, Remedy remedy) {
  const auto parts = dotted_parts(letter);
  if ((parts.size() == 4 || parts.size() == 5) && parts[0] == "t") {
    co_return co_await settle_timer_letter(jobs, parts, remedy);
  }
  if (!is_of_counter(parts)) {
    co_return false;
  }
  const auto& name = jobs.counter(parts[1]).stored_name;
  auto& database = jobs.sql->database;
  auto settled =
      remedy == Remedy::retry ? database.retry(name, parts[2]) : database.drop(name, parts[2]);
  co_return co_await settled;
}

LetterWork work_on_listed(const Jobs& jobs, const std::vector<std::string>& letters,
                          Remedy remedy) {
  constexpr std::size_t most = 1000;
  if (letters.size() > most) {
    throw Error{Fault::too_large, fmt::format("{} letters at most", most)};
  }
  CounterLetters of_counters;
  std::vector<std::string> others;
  for (const auto& letter : letters) {
    const auto parts = dotted_parts(letter);
    if (is_of_counter(parts) && jobs.counters.contains(parts[1])) {
      of_counters[jobs.counter(parts[1]).stored_name].insert(parts[2]);
    } else {
      others.push_back(letter);
    }
  }
  LetterWork work{remedy_each(jobs, std::move(others), remedy)};
  if (!of_counters.empty()) {
    work.in_sql.emplace(remedy_counter_letters(jobs.sql->database, std::move(of_counters), remedy));
  }
  return work;
}

LetterWork work_on_all(const Jobs& jobs, const std::string& name, Remedy remedy) {
  // An empty name, as from an unset shell variable, must not stand for every name.
  if (name.empty()) {
    throw Error{Fault::invalid, "name: expected the name of a rule or counter"};
  }
  jobs.require_rule_or_counter(name);
  LetterWork work{remedy_rule(jobs, name, remedy)};
  if (jobs.counters.contains(name)) {
    work.in_sql.emplace(remedy_counter(jobs.sql->database, jobs.counter(name).stored_name, remedy));
  }
  return work;
}

async::Task<LetterCounts> carry_out(LetterWork work) {
  LetterCounts counts;
  std::exception_ptr failure;
  try {
    counts = co_await std::move(work.in_redis);
  } catch (const Error&) {
    failure = std::current_exception();
  }
  if (work.in_sql) {
    auto in_sql = std::move(*work.in_sql);
    const auto more = co_await std::move(in_sql);
    add_counts(counts, more);
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
  co_return counts;
}

}  // namespace ticktally::calls
