#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "core/keys/key_event.hpp"

namespace ticktally {

/// The key events that a rule's earlier owners have dealt with. A new owner must not replay them.
///
/// An owner has no position for an event that it has missed, or has heard before any mark. It then
/// journals the kind of event, and a bound that the event came before.
class Journal {
 public:
  /// One key's part of a stored record. `position` is that of the last event that was dealt with,
  /// or a result of `expired_before` or `restored_before`, which no event has as its position.
  struct Entry {
    std::string id;
    EventPosition position = 0;

    bool operator==(const Entry&) const = default;
  };

  /// For an expiry. `bound` is the position of a mark, or 0 if marks are off, which gives 0.
  static EventPosition expired_before(EventPosition bound) { return bound; }

  /// Likewise, for the write and the TTL of the owner's own restore.
  static EventPosition restored_before(EventPosition bound) { return bound != 0 ? bound - 1 : 0; }

  /// Entries may come in any order.
  void add(const Entry& entry);

  /// Whether an earlier owner has dealt with this event. Ask once for each event, in order.
  /// `replayed` says that the event was heard before this owner began.
  bool covers(const KeyNotice& notice, bool replayed);

  [[nodiscard]] bool has(const std::string& id) const { return keys_.contains(id); }
  [[nodiscard]] bool empty() const { return keys_.empty(); }

  /// The journal covers no event after this position.
  [[nodiscard]] EventPosition latest() const { return latest_; }

 private:
  /// In ascending order. A bound can be late, so each covers only one event.
  using Bounds = std::vector<EventPosition>;

  struct Covered {
    EventPosition every_event = 0;
    Bounds expiries;
    Bounds writes;
    Bounds ttls;
  };

  std::unordered_map<std::string, Covered> keys_;
  EventPosition latest_ = 0;
};

}  // namespace ticktally
