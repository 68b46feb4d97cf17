#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/keys/key_event.hpp"

namespace ticktally {

/// A summary of the events of a key between one expiry and the next. Each of the first flags says
/// that there was at least one `KeyEvent` of that name.
struct KeyLife {
  int events = 0;
  bool written = false;
  bool retimed = false;
  bool removed = false;
  bool restored = false;
  /// The last event was an eviction.
  bool evicted = false;
  /// The key was `touched`, so events of this life may have been left out.
  bool doubtful = false;
  /// The life ended while all events were being heard, on a server that also says `expired` when a
  /// key is given an expiry in the past.
  bool may_be_deletion = false;
  /// A master removed the key or, in a slot migration, perhaps only a copy. If the key is gone and
  /// no master has said `expired`, it was the key.
  bool maybe_removed = false;
  /// A gap came after these events. An earlier owner may have dealt with them, or a failover undone
  /// them.
  bool before_gap = false;

  /// Whether the application deleted the key. A key that moves within a cluster is deleted too.
  [[nodiscard]] bool deleted() const { return removed && (written || !restored); }
};

/// What puts the events that have been heard so far in doubt.
enum class Doubt : std::uint8_t {
  none,
  /// The key's slot has passed between two masters that are both heard.
  slot_moved,
  /// The subscription has ended, or its master has become a replica.
  gap,
};

/// One key's events, summarised as one `KeyLife` for each expiry and one for the time since. Events
/// are never merged across an expiry: only their order tells a TTL that was extended just before
/// the due time from a new key that was set just after it.
struct KeyEventLog {
  /// The lives that ended in an expiry, oldest first.
  std::vector<KeyLife> expired;
  KeyLife current;
  /// Of the first event, the last event and the last expiry.
  EventPosition first = 0;
  EventPosition last = 0;
  EventPosition last_expiry = 0;

  void add(KeyEvent event, EventPosition position = 0);
  void append(const KeyEventLog& later);

  /// Removes and returns what came after the last expiry.
  KeyEventLog split_current();

  /// Forgets the two events that the engine caused by restoring the key: a write, and a new TTL
  /// unless a gap has cut that off. Does nothing if the first life has any other event. Returns the
  /// position of the last of them, or 0 if it has none or nothing was forgotten.
  EventPosition forget_restore();

  /// Stops counting the current life as deleted, so that the next reading of the key decides. A
  /// master says `del` for a key that it hands to another, and a replica for a key that expired.
  /// A gap also clears `maybe_removed`, and sets `before_gap`.
  void cast(Doubt doubt);

  /// What happened before the first expiry.
  [[nodiscard]] KeyLife& first_life() { return expired.empty() ? current : expired.front(); }

  [[nodiscard]] int events() const;

  /// Whether the key expired, was deleted or was evicted.
  [[nodiscard]] bool has_end() const {
    return !expired.empty() || current.removed || current.evicted;
  }

  /// Whether the key got a new TTL, and nothing else happened to it.
  [[nodiscard]] bool only_retimed() const {
    return current.retimed && !current.written && !current.restored && !has_end();
  }
};

/// The stored form of a log, which has no positions and is never empty. Two forms, one after the
/// other, decode as the one log appended to the other.
std::string encode_events(const KeyEventLog& log);
KeyEventLog decode_events(std::string_view bytes);

}  // namespace ticktally
