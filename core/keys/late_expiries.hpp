#pragma once

#include <string>
#include <unordered_set>

#include "core/keys/reconcile.hpp"

namespace ticktally {

/// Keeps a timer from firing twice, by dropping an `expired` event that comes after it has fired.
/// In a slot that migrates, an overdue key reads as missing, and the event comes only when MIGRATE
/// reaches the key. After a failover, the new master may expire the key a second time.
class LateExpiries {
 public:
  /// Call this before `reconcile`. Remembers a timer that is about to fire with no `expired` event,
  /// or removes the late event of a remembered timer from `evidence`.
  /// `in_journal` says that the rule's last owner had just dealt with the key.
  void filter(const StoredTimer& stored, Evidence& evidence, bool in_journal = false) {
    evidence.take_own_expiry();
    auto& expired = evidence.before.expired;
    if (!fired_.empty() && evidence.before.first_life().written) {
      fired_.erase(stored.id);
    }
    const bool overdue = stored.timer && stored.timer->due < evidence.now;
    // Redis 8 can expire a key in the very millisecond of its time.
    const bool may_have_expired = stored.timer && stored.timer->due <= evidence.now;
    if (!evidence.reading.exists && expired.empty() && evidence.around.events() == 0) {
      if (overdue && stored.timer->key == KeyState::armed) {
        remember(fired_, stored.id);
      } else if (evidence.before.current.retimed && !evidence.before.has_end()) {
        remember(unfired_, stored.id);
      }
    } else if (!may_have_expired && !expired.empty() && expired.front().events == 0) {
      if (fired_.erase(stored.id) == 1 || (in_journal && !stored.timer)) {
        expired.erase(expired.begin());
      } else if (unfired_.erase(stored.id) == 1) {
        expired.front().doubtful = true;
      }
    }
  }

  /// The key's next expiry is to be dropped, unless a write comes before it.
  void has_fired(const std::string& id) { remember(fired_, id); }

 private:
  using Ids = std::unordered_set<std::string>;

  static void remember(Ids& ids, const std::string& id) {
    constexpr std::size_t most_remembered = 10'000;
    if (ids.size() == most_remembered) {
      ids.clear();
    }
    ids.insert(id);
  }

  Ids fired_;
  /// Keys whose new TTL had passed before it could be read. Their late event is an occurrence.
  Ids unfired_;
};

}  // namespace ticktally
