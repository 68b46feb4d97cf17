#include "adapters/sql/letters.hpp"

#include <algorithm>
#include <iterator>

#include <fmt/core.h>

#include "adapters/sql/apply_increments.hpp"
#include "adapters/sql/letter_rows.hpp"

namespace ticktally::sql {
namespace {

constexpr auto only_dead = LetterRows::Which::dead;

/// A letter whose row is locked is put aside, and needs nobody's help from then on.
Remedied retry_in_transaction(Connection& connection, const CounterName& name,
                              const Counter& counter, const std::vector<Parked>& letters,
                              OnRefusal on_refusal) {
  const Transaction transaction{connection};
  LetterRows rows{connection, name};
  auto taken = rows.take(letters, only_dead);
  std::vector<Increment> increments(taken.size());
  std::ranges::transform(taken, increments.begin(), &Parked::increment);
  const auto results = apply_increments(connection, name, counter, increments, on_refusal);
  Remedied remedied;
  std::vector<NewLetter> still_dead;
  std::vector<NewLetter> waiting;
  for (const auto& [place, cause, reason, type] : results.uncounted) {
    auto& letter = taken[place];
    if (cause == Uncounted::Cause::locked) {
      letter.reason = reason;
      letter.created = put_aside;
      letter.version = new_letter_version();
      letter.outside_totals = false;
      waiting.push_back({std::move(letter), type});
    } else {
      remedied.reason = reason;
      // The reason of a letter outside the totals is a warning that still holds.
      letter.reason = letter.outside_totals ? letter.reason : reason;
      still_dead.push_back({std::move(letter), type});
    }
  }
  remedied.parked = still_dead.size();
  remedied.done = taken.size() - still_dead.size();
  rows.store(still_dead);
  rows.store_merged(std::move(waiting));
  connection.commit();
  return remedied;
}

Remedied retry_these(Connection& connection, const CounterName& name, const Counter& counter,
                     const std::vector<Parked>& letters) {
  if (letters.empty()) {
    return {};
  }
  return bisecting_if_needed(
      [&](auto on_refusal) {
        return retry_in_transaction(connection, name, counter, letters, on_refusal);
      },
      [&] { create_tables(connection, counter); });
}

/// Where the table cannot be used, the letters count as parked.
Remedied retry_or_leave(Connection& connection, const CounterName& name, const Counter& counter,
                        const std::vector<Parked>& letters) {
  try {
    return retry_these(connection, name, counter, letters);
  } catch (const Refusal& unusable_table) {
    return {.parked = letters.size(), .reason = unusable_table.what()};
  }
}

std::vector<Parked> find_listed(Connection& connection, const CounterName& name,
                                const std::set<std::string>& listed) {
  create_own_tables(connection);
  LetterRows rows{connection, name};
  std::vector<Parked> letters;
  for (const auto& letter : listed) {
    std::ranges::move(rows.find_letter(letter, only_dead), std::back_inserter(letters));
  }
  // Of two values for one `last` column, the later must win.
  std::ranges::stable_sort(letters, {}, &Parked::created);
  return letters;
}

std::size_t drop_these(Connection& connection, const CounterName& name,
                       std::vector<Parked> letters) {
  const Transaction transaction{connection};
  const auto dropped = LetterRows{connection, name}.take(std::move(letters), only_dead).size();
  connection.commit();
  return dropped;
}

std::optional<LetterQuery> query_after(const std::vector<Parked>& letters, LetterQuery query) {
  if (letters.size() < query.most) {
    return std::nullopt;
  }
  query.after = letters.back().created;
  query.after_letter = letters.back().letter;
  return query;
}

}  // namespace

std::vector<Parked> list_letters(Connection& connection, const CounterName& name,
                                 const LetterQuery& query) {
  if (!is_text(query.after_letter)) {
    throw Error{Fault::invalid, "a letter's id must be text"};
  }
  create_own_tables(connection);
  const std::int64_t time = query.after.time_since_epoch().count();
  // With a full stop, it comes after every version of that letter.
  Statement condition{"created >= ? AND (created > ? OR letter > ?)",
                      {std::max<std::int64_t>(time, 1), time, query.after_letter + '.'}};
  if (query.until) {
    condition.text += " AND created <= ?";
    condition.parameters.emplace_back(std::int64_t{query.until->time_since_epoch().count()});
  }
  if (query.field) {
    condition.text += " AND field = ?";
    condition.parameters.emplace_back(Bytes{*query.field});
  }
  condition.text += fmt::format(" ORDER BY created, letter LIMIT {}", query.most);
  return LetterRows{connection, name}.find(condition);
}

LetterTotals count_letters(Connection& connection, const CounterName& name) {
  if (!connection.exists("ticktally_format")) {
    return {};
  }
  check_format(connection);
  const auto found =
      connection.execute({"SELECT COUNT(*), MIN(created) FROM ticktally_dead "
                          "WHERE namespace = ? AND counter = ? AND created > 0",
                          {name.name_space, name.counter}});
  const auto& row = found.rows.at(0);
  return {std::stoll(row.at(0).value()), Time{Duration{std::stoll(row.at(1).value_or("0"))}}};
}

bool retry_letter(Connection& connection, const CounterName& name, const Counter& counter,
                  const std::string& letter) {
  const auto remedied =
      retry_these(connection, name, counter, find_listed(connection, name, {letter}));
  if (remedied.parked > 0) {
    throw Error{Fault::conflict, remedied.reason};
  }
  return remedied.done > 0;
}

bool drop_letter(Connection& connection, const CounterName& name, const std::string& letter) {
  return drop_listed_letters(connection, name, {letter}).done > 0;
}

Remedied retry_letters(Connection& connection, const CounterName& name, const Counter& counter,
                       const LetterQuery& query) {
  auto letters = list_letters(connection, name, query);
  auto next = query_after(letters, query);
  // Such a letter may have been counted before, which only a person can tell.
  const auto passed_over = std::erase_if(letters, std::mem_fn(&Parked::outside_totals));
  auto remedied = retry_or_leave(connection, name, counter, letters);
  remedied.passed_over = passed_over;
  remedied.next = std::move(next);
  return remedied;
}

Remedied drop_letters(Connection& connection, const CounterName& name, const LetterQuery& query) {
  const auto letters = list_letters(connection, name, query);
  return {.done = drop_these(connection, name, letters), .next = query_after(letters, query)};
}

Remedied retry_listed_letters(Connection& connection, const CounterName& name,
                              const Counter& counter, const std::set<std::string>& listed) {
  auto remedied = retry_or_leave(connection, name, counter, find_listed(connection, name, listed));
  remedied.passed_over = listed.size() - remedied.done - remedied.parked;
  return remedied;
}

Remedied drop_listed_letters(Connection& connection, const CounterName& name,
                             const std::set<std::string>& listed) {
  const auto dropped = drop_these(connection, name, find_listed(connection, name, listed));
  return {.done = dropped, .passed_over = listed.size() - dropped};
}

}  // namespace ticktally::sql
