#include "core/keys/reconcile.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/timers/promote.hpp"
#include "core/timers/steps.hpp"

namespace ticktally {
namespace {

constexpr const char* evicted_reason = "Redis evicted its key";

bool has_key(const Timer& timer) {
  return timer.key == KeyState::armed || timer.key == KeyState::written;
}

/// Whether the key holds what writing this value would put there.
bool holds(const KeyReading& reading, const Value& value) {
  const bool as_text = value.kind == Value::Kind::json || value.kind == Value::Kind::none;
  return reading.value.kind == (as_text ? Value::Kind::text : value.kind) &&
         reading.value.bytes == value.bytes;
}

class Reconciler {
 public:
  Reconciler(const StoredTimer& stored, const Schedule& schedule, KeyPolicy policy, Time now)
      : id_(stored.id),
        schedule_(schedule),
        policy_(policy),
        now_(now),
        update_{stored.timer, {}} {}

  /// Handles one expiry. `outlived` means that the timer already describes the key that exists now,
  /// not the key that expired: an earlier round read the new key before this event arrived.
  void expired(KeyLife life, bool outlived, std::size_t expiries_left) {
    // A deleted key expires only if it is set again. Otherwise the `del` was its old master's, in a
    // slot migration.
    life.removed &= life.written || life.retimed || life.doubtful;
    auto& timer = update_.timer;
    if (timer && (timer->key == KeyState::needs_writing ||
                  (timer->key == KeyState::written && (outlived || !life.written)))) {
      return;  // The API replaced the key that expired, and fired its occurrence then.
    }
    if (timer && timer->key == KeyState::evicted && timer->due < now_ && life.written) {
      fire(now_);  // The timer had no key, so the key that has expired is another occurrence.
    } else if (timer && timer->key != KeyState::armed) {
      // The timer has no key that could expire, so this expiry has fired already. An overdue timer
      // still fires by the clock.
      if (life.events == 0 && (timer->due >= now_ || life.before_gap)) {
        return;
      }
      if (timer->due < now_ && !outlived) {
        return fire(now_);  // The key was restored, and expired before the restore was recorded.
      }
    }
    // Valkey says `expired`, and nothing else, when a key is given an expiry in the past.
    if (life.may_be_deletion && life.events == 0 && !life.doubtful && !outlived &&
        (!timer || timer->due >= now_)) {
      return cancel_timer();
    }
    const bool known = timer && !outlived && !life.deleted();
    // After a gap, a write with a TTL may be an earlier owner's restore, which must not shift the
    // series.
    const bool retimed = life.retimed && !(life.before_gap && life.written && life.events == 2);
    if (known && !retimed && timer->due < now_) {
      // If another expiry follows, fire only this occurrence: that expiry fires the next.
      return fire_without(life.written, expiries_left > 1 ? timer->due + Duration{1} : now_);
    }
    // The key's expiry time was never read. Use a time just before now, which differs for each
    // expiry and from that of any key that is yet to expire.
    auto due = now_ - Duration{expiries_left};
    if (!update_.fired.empty()) {
      due = std::max(due, update_.fired.back().due + Duration{1});
    }
    if (outlived) {
      TimerUpdate gone{Timer{{due}, due}};
      plan_steps(*gone.timer, schedule_, now_);
      promote(gone, id_, schedule_, due + Duration{1});
      update_.fired.insert(update_.fired.end(), gone.fired.begin(), gone.fired.end());
      ++without_value;
    } else {
      // The TTL that was not read may be that of a command which set the same timer again.
      const auto set_for =
          known && timer->fixed && timer->due < now_ ? std::optional{timer->due} : std::nullopt;
      move_to(due, life);
      fire_without(life.written || !known, due + Duration{1});
      update_.last_fired = set_for ? set_for : update_.last_fired;
    }
  }

  /// A key that migrates to another node is deleted and restored, and its expiry shifts by the time
  /// that the move took. The key keeps its timer.
  void follow(Time expires) {
    constexpr std::chrono::seconds trip{5};
    auto& timer = update_.timer;
    if (timer && has_key(*timer) && std::chrono::abs(expires - timer->due) < trip) {
      if (expires < timer->due) {
        timer->timing.from = timer->due + Duration{1};  // Or this occurrence would come again.
      }
      timer->due = expires;
      plan_steps(*timer, schedule_, Time{});
    }
  }

  /// Makes the timer agree with the reading. `life` is what happened to the key from its last
  /// expiry up to the reading.
  void agree(const KeyLife& life, KeyReading reading) {
    auto& timer = update_.timer;
    if (timer && timer->key == KeyState::needs_writing &&
        (reading.expires != timer->due || (policy_.keep_value && !holds(reading, timer->value)))) {
      return timer->due < now_ ? fire(now_) : void();  // The reading is of a key to be replaced.
    }
    if (timer && reading.expires != timer->due &&
        (overdue_without_key(life, reading) || restored_unrecorded(life, reading))) {
      fire(now_);
    }
    if (reading.expires) {
      if (!timer || timer->due != *reading.expires || timer->damaged) {
        move_to(*reading.expires, life);
      }
      if (!policy_.keep_value || !holds(reading, timer->value)) {
        timer->value = std::move(reading.value);
      }
      timer->key = KeyState::armed;
    } else if (reading.exists || life.deleted()) {
      cancel_timer();
    } else if (timer && has_key(*timer)) {
      if (!life.evicted) {
        cancel_timer();
      } else if (policy_.cancel_on_evict) {
        cancel_timer(evicted_reason);
      } else {
        timer->key = KeyState::evicted;
      }
    }
  }

  /// An action may be due while the key lives on.
  void fire_steps_before_expiry() {
    const auto& timer = update_.timer;
    if (timer && timer->wakes() < now_ && timer->due >= now_) {
      promote(update_, id_, schedule_, now_);
    }
  }

  [[nodiscard]] bool has_timer() const { return update_.timer.has_value(); }

  TimerUpdate finish() { return std::move(update_); }

  std::size_t without_value = 0;

 private:
  /// Whether the timer is overdue and Redis will raise no `expired` event for it.
  [[nodiscard]] bool overdue_without_key(const KeyLife& life, const KeyReading& reading) const {
    const bool vanished = !reading.exists && !life.deleted() && !life.maybe_removed &&
                          !(life.evicted && policy_.cancel_on_evict);
    return update_.timer->due < now_ && (!has_key(*update_.timer) || vanished);
  }

  /// Whether the key was restored for a later occurrence by a round whose commit Redis has lost.
  [[nodiscard]] bool restored_unrecorded(const KeyLife& life, const KeyReading& reading) const {
    const auto& timer = *update_.timer;
    return life.events == 0 && timer.due < now_ && reading.expires && !fault_of(timer, schedule_) &&
           schedule_.at_or_after(timer.timing, now_) == reading.expires;
  }

  void cancel_timer(const char* reason = "its key was deleted, or lost its TTL") {
    if (update_.timer) {
      if (!update_.timer->cancelled()) {
        std::ranges::move(cancelled_steps(*update_.timer, schedule_, reason),
                          std::back_inserter(update_.dropped));
      }
      update_.last_fired = recently_fired(*update_.timer, schedule_, now_);
      update_.timer.reset();
    }
  }

  void move_to(Time due, const KeyLife& life) {
    if (!update_.timer || life.deleted() || update_.timer->cancelled() || update_.timer->damaged) {
      update_.timer.emplace();
    }
    update_.timer->timing.anchor = due;
    update_.timer->timing.date.reset();
    update_.timer->timing.from.reset();
    update_.timer->fixed = false;
    update_.timer->due = due;
    update_.timer->steps = {};
    plan_steps(*update_.timer, schedule_, now_);
  }

  void fire(Time now) {
    promote(update_, id_, schedule_, now);
    if (update_.timer && update_.timer->key != KeyState::needs_writing) {
      update_.timer->key = KeyState::needs_arming;
    }
  }

  /// If the key's last value was never read, the event has no data. The timer keeps the value
  /// that it knows, so that the key comes back with its type.
  void fire_without(bool value_unread, Time now) {
    const auto first = update_.fired.size();
    fire(now);
    for (auto i = first; value_unread && i < update_.fired.size(); ++i) {
      update_.fired[i].value = {};
      ++without_value;
    }
  }

  const std::string& id_;
  const Schedule& schedule_;
  KeyPolicy policy_;
  Time now_;
  TimerUpdate update_;
};

/// Whether the reading shows the key as the events before it left it, or a later write to it.
bool reading_fits(const Evidence& evidence) {
  const auto& around = evidence.around;
  if (!evidence.reading.exists) {
    return around.events() == 0;
  }
  return !around.has_end() || around.events() == 1;
}

}  // namespace

void Evidence::take_own_expiry() {
  if (!reading.exists && around.events() == 1 && around.expired.size() == 1) {
    before.append(std::exchange(around, {}));
  }
}

std::optional<Verdict> postpone(const StoredTimer& stored, const Evidence& evidence) {
  auto events = evidence.before;
  events.append(evidence.around);
  const auto& timer = stored.timer;
  if (!timer || timer->due >= evidence.now || timer->cancelled() || evidence.reading.exists ||
      timer->key == KeyState::needs_writing || events.current.maybe_removed ||
      events.events() > 1 || events.events() != std::ssize(events.expired)) {
    return std::nullopt;
  }
  Verdict verdict{{timer}, std::move(events)};
  verdict.update.timer->key = KeyState::evicted;
  return verdict;
}

bool may_lag(Time stored, Time expires, Time now) {
  const auto most = std::min<Duration>((stored - now) / 4, longest_lag);
  return stored - now > std::chrono::seconds{10} && expires >= stored && expires - stored <= most;
}

Verdict reconcile(const StoredTimer& stored, Evidence evidence, const Schedule& schedule,
                  KeyPolicy policy) {
  auto& [before, reading, now, around, has_spilled] = evidence;
  evidence.take_own_expiry();
  // Redis 8 can expire a key in the very millisecond of its time, when its timer is not yet
  // overdue.
  if (!before.expired.empty() && stored.timer && stored.timer->due == now) {
    now += Duration{1};
  }
  // A write that came after the due time, with no expiry before it, may be the restore of a round
  // whose commit was lost in a failover. In a cluster that need not be a gap for the key's master.
  if (!has_spilled && !before.expired.empty() && stored.timer &&
      mark_of(before.first) >= stored.timer->due) {
    before.expired.front().before_gap |= before.expired.front().written;
  }
  const bool outlived = stored.timer && reading.expires == stored.timer->due;

  Reconciler reconciler{stored, schedule, policy, now};
  for (std::size_t i = 0; i < before.expired.size(); ++i) {
    // After a failover, the new master reports an expiry that the old one has reported already.
    const auto& life = before.expired[i];
    if (i == 0 || life.events > 0 || life.doubtful || reconciler.has_timer()) {
      reconciler.expired(life, outlived, before.expired.size() - i);
    }
  }
  KeyEventLog unsettled;
  if (reading_fits(evidence)) {
    if (reading.expires && (before.current.restored || around.current.restored)) {
      reconciler.follow(*reading.expires);
    }
    auto life = before.current;
    life.maybe_removed |= around.current.maybe_removed;
    reconciler.agree(life, std::move(reading));
    reconciler.fire_steps_before_expiry();
  } else {
    unsettled = before.split_current();
  }
  unsettled.append(around);
  return {reconciler.finish(), std::move(before), std::move(unsettled),
          policy.keep_value ? reconciler.without_value : 0};
}

}  // namespace ticktally
