#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/keys/journal.hpp"
#include "core/timers/timer.hpp"

/// The bytes that stand for timers, deliveries and dead letters; docs/storage.md has the formats.
/// Decoding throws `Error` for bytes that no engine wrote.
namespace ticktally::redis {

/// Leaves out the key state, and `Timer::wakes`, which is the score in the index. So the record of
/// a plain timer stays as it is when the timer fires.
std::string encode_timer(const Timer& timer);
Timer decode_timer(std::string_view record, Time score = {});

void append_occurrence(std::string& entry, const Occurrence& occurrence);
std::vector<Occurrence> decode_occurrences(std::string_view entry);

std::string encode_letter(const DeadLetter& letter);
DeadLetter decode_letter(std::string_view letter);

void append_to_journal(std::string& record, std::string_view id, EventPosition position);
std::vector<Journal::Entry> decode_journal(std::string_view record);

/// The name of the queue entry that holds one occurrence.
std::string entry_name(std::string_view id, Time due, std::string_view action = {});
std::string entry_name(const Occurrence& occurrence);

/// The member of `spent` whose score is when a timer with this id, and this day and month as its
/// `date`, last fired.
std::string date_mark(std::string_view id, Date date);

/// Whether the name is that of an entry with several occurrences.
bool is_batch_name(std::string_view name);

/// As much of an entry's occurrence as its name tells. For a batch, the id is the name itself.
Occurrence occurrence_named(std::string_view name);

}  // namespace ticktally::redis
