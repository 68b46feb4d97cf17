#include "core/keys/key_event_log.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace ticktally {
namespace {

/// In the order of their stored bits, from the lowest.
constexpr std::array life_flags{&KeyLife::written,        &KeyLife::retimed, &KeyLife::removed,
                                &KeyLife::restored,       &KeyLife::evicted, &KeyLife::doubtful,
                                &KeyLife::may_be_deletion};
constexpr unsigned ends_in_expiry = 1U << life_flags.size();
/// In the byte that counts the events.
constexpr unsigned maybe_removed_bit = 128;
constexpr unsigned before_gap_bit = 64;
constexpr unsigned most_stored_events = 63;

void merge(KeyLife& life, const KeyLife& later) {
  life.events += later.events;
  life.written |= later.written;
  life.retimed |= later.retimed;
  life.removed |= later.removed;
  life.restored |= later.restored;
  life.evicted = later.events > 0 ? later.evicted : life.evicted;
  life.doubtful |= later.doubtful;
  life.may_be_deletion |= later.may_be_deletion;
  life.maybe_removed |= later.maybe_removed;
  life.before_gap |= later.before_gap;
}

void put_life(std::string& bytes, const KeyLife& life, unsigned flags) {
  for (std::size_t i = 0; i < life_flags.size(); ++i) {
    flags |= life.*life_flags.at(i) ? 1U << i : 0U;
  }
  bytes += static_cast<char>(flags);
  bytes += static_cast<char>(std::min<unsigned>(life.events, most_stored_events) |
                             (life.maybe_removed ? maybe_removed_bit : 0) |
                             (life.before_gap ? before_gap_bit : 0));
}

}  // namespace

void KeyEventLog::add(KeyEvent event, EventPosition position) {
  using enum KeyEvent;
  first = earlier(first, position);
  last = std::max(last, position);
  if (event == KeyEvent::expired) {
    this->expired.push_back(std::exchange(current, {}));
    last_expiry = last;
  } else if (event == touched || event == removed_elsewhere) {
    current.doubtful = true;
    current.maybe_removed |= event == removed_elsewhere;
  } else if (event != scanned) {
    merge(current, {.events = 1,
                    .written = event == written || event == restored,
                    .retimed = event == retimed,
                    .removed = event == removed,
                    .restored = event == restored || event == moved,
                    .evicted = event == evicted,
                    .maybe_removed = event == removed});
  }
}

void KeyEventLog::append(const KeyEventLog& later) {
  for (const auto& life : later.expired) {
    merge(current, life);
    expired.push_back(std::exchange(current, {}));
  }
  merge(current, later.current);
  first = earlier(first, later.first);
  last = std::max(last, later.last);
  last_expiry = std::max(last_expiry, later.last_expiry);
}

KeyEventLog KeyEventLog::split_current() {
  KeyEventLog rest{.current = std::exchange(current, {})};
  if (last > last_expiry) {
    rest.first = std::max(first, last_expiry);
    rest.last = std::exchange(last, last_expiry);
  }
  return rest;
}

EventPosition KeyEventLog::forget_restore() {
  auto& life = first_life();
  const int events = life.events;
  if (!life.written || events != (life.retimed ? 2 : 1)) {
    return 0;
  }
  life = {.doubtful = life.doubtful, .may_be_deletion = life.may_be_deletion};
  // One script raises both, so nothing comes between them.
  return first != 0 ? first + static_cast<EventPosition>(events) - 1 : 0;
}

void KeyEventLog::cast(Doubt doubt) {
  current.removed &= doubt == Doubt::none;
  if (doubt == Doubt::gap) {
    current.maybe_removed = false;
    current.before_gap |= current.events > 0;
    for (auto& life : expired) {
      life.before_gap = true;
    }
  }
}

int KeyEventLog::events() const {
  int count = current.events;
  for (const auto& life : expired) {
    count += life.events + 1;
  }
  return count;
}

std::string encode_events(const KeyEventLog& log) {
  std::string bytes;
  for (const auto& life : log.expired) {
    put_life(bytes, life, ends_in_expiry);
  }
  put_life(bytes, log.current, 0);
  return bytes;
}

KeyEventLog decode_events(std::string_view bytes) {
  KeyEventLog log;
  for (; bytes.size() >= 2; bytes.remove_prefix(2)) {
    const unsigned flags = static_cast<unsigned char>(bytes[0]);
    const unsigned count = static_cast<unsigned char>(bytes[1]);
    KeyLife life{.events = static_cast<int>(count & most_stored_events),
                 .maybe_removed = (count & maybe_removed_bit) != 0,
                 .before_gap = (count & before_gap_bit) != 0};
    for (std::size_t i = 0; i < life_flags.size(); ++i) {
      life.*life_flags.at(i) = (flags & 1U << i) != 0;
    }
    merge(log.current, life);
    if ((flags & ends_in_expiry) != 0) {
      log.add(KeyEvent::expired);
    }
  }
  return log;
}

}  // namespace ticktally
