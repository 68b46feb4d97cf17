#include "core/keys/journal.hpp"

#include <algorithm>

namespace ticktally {
namespace {

bool is_mark(EventPosition position) {
  return position == position_of(mark_of(position));
}

void add_bound(std::vector<EventPosition>& bounds, EventPosition bound) {
  bounds.insert(std::ranges::upper_bound(bounds, bound), bound);
}

/// Removes the first bound that covers this position. Returns whether there was one.
bool spend_bound(std::vector<EventPosition>& bounds, EventPosition position) {
  const auto bound = std::ranges::lower_bound(bounds, position);
  if (bound == bounds.end()) {
    return false;
  }
  bounds.erase(bound);
  return true;
}

}  // namespace

void Journal::add(const Entry& entry) {
  auto& [every_event, expiries, writes, ttls] = keys_[entry.id];
  if (is_mark(entry.position)) {
    add_bound(expiries, entry.position);
  } else if (is_mark(entry.position + 1)) {
    add_bound(writes, entry.position);
    add_bound(ttls, entry.position);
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
  auto& [every_event, expiries, writes, ttls] = found->second;
  if (position <= every_event) {
    return true;
  }
  if (event == KeyEvent::expired) {
    return spend_bound(expiries, position);
  }
  const bool is_write = event == KeyEvent::written || event == KeyEvent::restored;
  if (!replayed || (!is_write && event != KeyEvent::retimed)) {
    return false;
  }
  const bool key_has_fired_since = !expiries.empty() && position <= expiries.back();
  return key_has_fired_since || spend_bound(is_write ? writes : ttls, position);
}

}  // namespace ticktally
