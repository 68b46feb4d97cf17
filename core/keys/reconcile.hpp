#pragma once

#include "core/calendar/schedule.hpp"
#include "core/keys/key_event_log.hpp"
#include "core/timers/timer.hpp"

namespace ticktally {

/// All that is known about one watched key.
struct Evidence {
  /// The events that had arrived before the key was read.
  KeyEventLog before;
  KeyReading reading;
  /// Redis's time just after the reading.
  Time now;
  /// The events that arrived from then until the barrier after the reading. Each may have happened
  /// before or after the reading. The barrier ensures that no earlier event is still on its way.
  KeyEventLog around;
  /// `before` starts with spilled events, which have no positions.
  bool has_spilled = false;

  /// The usual case of a due timer: the reading itself made the key expire. That expiry then moves
  /// from `around` to `before`.
  void take_own_expiry();
};

/// A rule's settings for its keys.
struct KeyPolicy {
  bool keep_value = true;
  bool cancel_on_evict = false;
};

/// What `reconcile` decided.
struct Verdict {
  TimerUpdate update;
  /// The events that `update` accounts for.
  KeyEventLog used;
  /// The events that `update` does not account for. If there are any, the key must be read again.
  KeyEventLog unsettled;
  /// How many of the fired occurrences lack their data, since the key expired before it was read.
  std::size_t without_value = 0;
};

/// Decides how a watched timer changes, given its key's events and a reading of the key. Each
/// expiry is one occurrence. After the last expiry, the application's last write wins.
Verdict reconcile(const StoredTimer& stored, Evidence evidence, const Schedule& schedule,
                  KeyPolicy policy = {});

inline constexpr std::chrono::minutes longest_lag{5};

/// Whether the index may keep the due time `stored` for a key whose TTL now ends at `expires`. When
/// that due time comes, the key is read and the timer follows it.
bool may_lag(Time stored, Time expires, Time now);

/// In place of `reconcile` while the rule's queue is full: leaves an overdue timer in the index, to
/// fire by the clock later. None if anything but its expiry has happened to the key.
std::optional<Verdict> postpone(const StoredTimer& stored, const Evidence& evidence);

}  // namespace ticktally
