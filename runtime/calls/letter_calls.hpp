#pragma once

#include <optional>
#include <string>
#include <vector>

#include <ticktally/history.hpp>
#include <ticktally/letter.hpp>

#include "runtime/calls/paging.hpp"
#include "runtime/jobs.hpp"

/// What the routes and the C++ handle both do with dead letters. Each may throw `Error`.
namespace ticktally::calls {

enum class Remedy { retry, drop };

/// Whether `list_letters` reads the database for this name.
bool has_letters_in_sql(const Jobs& jobs, const std::string& name);

/// An empty `name` or `id` stands for all.
async::Task<LetterPage> list_letters(const Jobs& jobs, std::string name, std::string id,
                                     Paging paging);

/// False if there is no such letter.
async::Task<bool> remedy_letter(const Jobs& jobs, std::string letter, Remedy remedy);

/// A retry or drop of several letters, as two tasks that have not begun. A caller can queue them
/// separately, so that a database that hangs holds up no work on Redis.
struct LetterWork {
  /// On the letters of rules.
  async::Task<LetterCounts> in_redis;
  /// On the letters of counters, if there are any.
  std::optional<async::Task<LetterCounts>> in_sql;
};

/// For the letters with these names. One that is gone is passed over.
LetterWork work_on_listed(const Jobs& jobs, const std::vector<std::string>& letters, Remedy remedy);

/// For the letters that the rule and the counter of this name have when the work begins.
LetterWork work_on_all(const Jobs& jobs, const std::string& name, Remedy remedy);

/// Ends only once both parts have, also if one fails.
async::Task<LetterCounts> carry_out(LetterWork work);

}  // namespace ticktally::calls
