#pragma once

#include <set>
#include <string>
#include <vector>

#include "adapters/sql/database.hpp"
#include "adapters/sql/tables.hpp"

/// What an operator does with a counter's dead letters. The members of `Database` that call
/// these functions document them.
namespace ticktally::sql {

std::vector<Parked> list_letters(Connection& connection, const CounterName& name,
                                 const LetterQuery& query);

LetterTotals count_letters(Connection& connection, const CounterName& name);

bool retry_letter(Connection& connection, const CounterName& name, const Counter& counter,
                  const std::string& letter);

bool drop_letter(Connection& connection, const CounterName& name, const std::string& letter);

Remedied retry_letters(Connection& connection, const CounterName& name, const Counter& counter,
                       const LetterQuery& query);

Remedied drop_letters(Connection& connection, const CounterName& name, const LetterQuery& query);

Remedied retry_listed_letters(Connection& connection, const CounterName& name,
                              const Counter& counter, const std::set<std::string>& listed);

Remedied drop_listed_letters(Connection& connection, const CounterName& name,
                             const std::set<std::string>& listed);

}  // namespace ticktally::sql
