#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "core/keys/key_event.hpp"

namespace ticktally {

/// The key events that a rule's earlier owners have dealt with. A new owner must not replay them.
class Journal {
 public:
  /// One key's part of a stored record. `position` is that of the last event that was dealt with,
  /// or a result of `fired_at` or `restored_at`.
  struct Entry {
    std::string id;
    EventPosition position = 0;

    bool operator==(const Entry&) const = default;
  };

  /// For an owner that has no position for an expiry, or for the events of its own restore. Each
  /// takes the position of a mark at that time, or 0, and gives a number that no event has.
  static EventPosition fired_at(EventPosition mark) { return mark; }
  static EventPosition restored_at(EventPosition mark);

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
  /// An event that came just after a time can have a lower position than a mark at that time. So a
  /// time covers only the kind of event that it stands for.
  struct Covered {
    EventPosition every_event = 0;
    EventPosition writes = 0;
    /// Each covers one expiry. In ascending order.
    std::vector<EventPosition> expiries;
  };

  std::unordered_map<std::string, Covered> keys_;
  EventPosition latest_ = 0;
};

}  // namespace ticktally
