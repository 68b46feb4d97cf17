#pragma once

#include <string>
#include <vector>

#include <ticktally/history.hpp>
#include <ticktally/letter.hpp>

#include "runtime/calls/paging.hpp"
#include "runtime/jobs.hpp"

/// What the routes and the C++ handle both do with dead letters. Each may throw `Error`.
namespace ticktally::calls {

enum class Remedy { retry, drop };

/// An empty `name` or `id` stands for all.
async::Task<LetterPage> list_letters(const Jobs& jobs, std::string name, std::string id,
                                     Paging paging);

/// False if there is no such letter.
async::Task<bool> remedy_letter(const Jobs& jobs, std::string letter, Remedy remedy);

/// A letter that is gone is passed over.
async::Task<LetterCounts> remedy_some_letters(const Jobs& jobs, std::vector<std::string> letters,
                                              Remedy remedy);

/// Retries or drops the dead letters that the rule and the counter of this name have now.
async::Task<LetterCounts> remedy_letters(const Jobs& jobs, std::string name, Remedy remedy);

}  // namespace ticktally::calls
