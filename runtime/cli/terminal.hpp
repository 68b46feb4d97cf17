#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/text/json.hpp"

namespace ticktally::cli {

/// Any bytes as UTF-8 that cannot steer a terminal: a control character, unless it is one of
/// `kept`, is written out, as `\x1b`.
std::string printable(std::string_view bytes, std::string_view kept = {});

/// Prints an array of objects in columns, one for each of `members` that any of them has.
void print_table(const Json& rows, const std::vector<std::string>& members);

/// Prints the array `member` of what `CommandApi::first` gave, and says if it is empty or cut
/// short.
void print_listing(const Json& listing, const std::string& member,
                   const std::vector<std::string>& columns);

/// Prints one line.
void print_json(const Json& value);

/// Prints the answer to a cancel: as JSON, or as a line for each count that matters.
void print_cancelled(const Json& counts, bool json);

/// Prints `cancelled 3`, or `{"cancelled":3}`.
void print_count(const std::string& done, std::int64_t count, bool json);

}  // namespace ticktally::cli
