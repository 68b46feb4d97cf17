#include "core/keys/journal.hpp"

#include <algorithm>

namespace ticktally {
namespace {

constexpr EventPosition highest_count = (EventPosition{1} << position_count_bits) - 1;

}  // namespace

EventPosition Journal::restored_at(EventPosition mark) {
  return mark != 0 ? mark + highest_count : 0;
}

void Journal::add(const Entry& entry) {
  auto& [every_event, writes, expiries] = keys_[entry.id];
  const auto mark = position_of(mark_of(entry.position));
  if (entry.position == fired_at(mark)) {
    expiries.insert(std::ranges::upper_bound(expiries, entry.position), entry.position);
  } else if (entry.position == restored_at(mark)) {
    writes = std::max(writes, entry.position);
  } else {
    every_event = std::max(every_event, entry.position);
  }
  latest_ = std::max(latest_, entry.position);
}

bool Journal::covers(const KeyNotice& notice, bool replayed) {
  const auto& [id, event, position] = notice;
  const auto found = position != 0 && position <= latest_ ? keys_.find(id) : keys_.end();
  if (found == keys_.end()) {
    return false;
  }
  auto& [every_event, writes, expiries] = found->second;
  if (position <= every_event) {
    return true;
  }
  if (event == KeyEvent::expired) {
    const auto fired = std::ranges::lower_bound(expiries, position);
    const bool covered = fired != expiries.end();
    if (covered) {
      expiries.erase(fired);
    }
    return covered;
  }
  // Only in a replay: the scan that follows it finds any write of the application that is dropped.
  return replayed && position <= writes &&
         (event == KeyEvent::written || event == KeyEvent::retimed || event == KeyEvent::restored);
}

}  // namespace ticktally
