#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <string>

#include "core/timers/timer.hpp"

namespace ticktally {

/// A watched key, as Redis has it at one moment.
struct KeyReading {
  bool exists = false;
  std::optional<Time> expires;
  /// Read only for a key that expires.
  Value value;
  /// The value is past `limits::data_bytes` or cannot be read, and was left out.
  bool oversized = false;
};

/// What happened to a watched key.
enum class KeyEvent : std::uint8_t {
  written,
  retimed,
  removed,
  evicted,
  expired,
  restored,           ///< Written by RESTORE.
  moved,              ///< Restored on a master that does not own its slot yet.
  touched,            ///< Changed on a master that does not own its slot, which may be only a copy.
  scanned,            ///< A scan found it.
  removed_elsewhere,  ///< As `touched`, where the change was a removal.
};

/// Where an event stands in a master's stream of events: the last mark before the event, and how
/// many of the rule's events have come since. All engines that hear the event give it the same
/// position. 0 if no mark came before the event.
using EventPosition = std::uint64_t;

inline constexpr unsigned position_count_bits = 22;

/// The position of a mark. A mark is a message that carries Redis's time.
constexpr EventPosition position_of(Time mark) {
  return static_cast<EventPosition>(mark.time_since_epoch().count()) << position_count_bits;
}

constexpr Time mark_of(EventPosition position) {
  return Time{Duration{static_cast<std::int64_t>(position >> position_count_bits)}};
}

/// The earlier of two positions, of which one or both may be 0.
constexpr EventPosition earlier(EventPosition left, EventPosition right) {
  return left == 0 || (right != 0 && right < left) ? right : left;
}

struct KeyNotice {
  std::string id;
  KeyEvent event = KeyEvent::scanned;
  EventPosition position = 0;
};

/// Some of a cluster's slots. A single server has all of them.
using Slots = std::bitset<16384>;

}  // namespace ticktally
