#include "tests/faults/checker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "tests/faults/count_checker.hpp"
#include "tests/faults/timeline.hpp"

namespace ticktally::soak {
namespace {

/// The most that a key's expiry time shifts when the key moves to another node.
constexpr std::int64_t longest_shift_ms = 500;

/// The deliveries of one timer by due time, each list oldest first.
using Fired = std::map<std::int64_t, std::vector<const test::StreamEntry*>>;

std::string describe(const Write& write) {
  const auto text = [](std::optional<std::int64_t> time) {
    return time ? std::to_string(*time) : "never";
  };
  return fmt::format("{} (sent {}, taken {}, confirmed {})",
                     write.due ? fmt::format("due {}", *write.due) : "cancelled", write.sent,
                     text(write.taken), text(write.confirmed));
}

class Checker {
 public:
  explicit Checker(const History& history) : history_{history}, timeline_{history} {
    for (const auto& record : history.records) {
      if (record.outcome == "cancelled") {
        cancelled_[record.id].insert(record.due);
      }
    }
  }

  Verdict run() {
    check_timers();
    check_counts(history_, timeline_, verdict_);
    return std::move(verdict_);
  }

 private:
  void violated(const std::string& what) { verdict_.violations.push_back(what); }

  void violated(const TimerStory& timer, const std::string& name, const std::string& detail) {
    violated(fmt::format("{}: {}/{} {}; it was {}{}", name, timer.rule, timer.id, detail,
                         describe(timer.set),
                         timer.change ? ", then " + describe(*timer.change) : ""));
  }

  /// An occurrence is not owed if it is recorded as cancelled. One record ends a whole series.
  void missing(const TimerStory& timer, std::int64_t due) {
    const bool moved = timeline_.key_moved(timer.rule + ":" + timer.id, timer.set.sent, due);
    const auto latest = due + (moved ? longest_shift_ms : 0);
    if (const auto& dues = cancelled_[timer.id];
        !dues.empty() && (*dues.begin() <= latest || shifted(timer, due, *dues.begin()))) {
      return;
    }
    violated(timer, "lost", fmt::format("never fired for {}", due));
    verdict_.waiting = true;
  }

  /// Whether the engines must act on a write.
  bool binds(const Write& write) const {
    return timeline_.heard(write) || (write.confirmed && timeline_.fate(write) == Fate::kept);
  }

  void count(const TimerStory& timer) {
    ++verdict_.checked[fmt::format("{} {}", timer.watched ? "watched keys" : "API timers",
                                   binds(timer.set) ? "that bind" : "in doubt")];
    for (const auto* write : {&timer.set, timer.change ? &*timer.change : nullptr}) {
      if (write == nullptr) {
        continue;
      }
      if (timeline_.fate(*write) == Fate::lost) {
        ++verdict_.checked["writes of timers that Redis lost"];
      }
      if (timeline_.heard(*write) && timeline_.in_handover(*write)) {
        ++verdict_.checked[write->due ? "keys set in a handover" : "keys deleted in a handover"];
      }
    }
  }

  void check_timers() {
    std::map<std::string, Fired> by_id;
    for (const auto& entry : history_.deliveries) {
      by_id[entry.id][entry.due_ms].push_back(&entry);
    }
    for (const auto& timer : history_.timers) {
      const auto& fired = by_id[timer.id];
      count(timer);
      for (const auto& [due, entries] : fired) {
        check_occurrence(timer, entries);
      }
      timer.period == 0 ? check_single(timer, fired) : check_series(timer, fired);
      by_id.erase(timer.id);
    }
    for (const auto& [id, fired] : by_id) {
      violated(fmt::format("invented: {} fired, and was never set", id));
    }
  }

  void check_occurrence(const TimerStory& timer,
                        const std::vector<const test::StreamEntry*>& entries) {
    const auto& first = *entries.front();
    const bool excused = timeline_.disturbed(first.due_ms, entries.back()->added_ms);
    ++verdict_.checked[excused ? "occurrences near a fault" : "occurrences away from faults"];
    verdict_.checked["repeated deliveries"] += static_cast<int>(entries.size()) - 1;
    if (first.added_ms < first.due_ms) {
      violated(timer, "early", fmt::format("fired at {} for {}", first.added_ms, first.due_ms));
    }
    if (entries.size() > 1 && !excused) {
      violated(timer, "repeat without a fault", fmt::format("fired again for {}", first.due_ms));
    }
    if (!events_.emplace(first.event, &first).second) {
      violated(timer, "shared event", fmt::format("has the event of {}", events_[first.event]->id));
    }
    for (const auto* entry : entries) {
      if (entry->event != first.event) {
        violated(timer, "repeat under another event", fmt::format("for {}", first.due_ms));
      }
      // A key may expire before its value is read.
      const bool has_data = entry->data == fmt::format("\"{}\"", timer.id) ||
                            (timer.watched && entry->data == "null");
      if (entry->rule != timer.rule || !has_data) {
        violated(timer, "wrong content", fmt::format("came as {}, {}", entry->rule, entry->data));
      }
    }
  }

  /// Redis's loss of a write through the API leaves no trace of it.
  bool undone(const TimerStory& timer, const Write& write) const {
    return !timer.watched && timeline_.lost_before(write, timer.set.due.value());
  }

  /// Whether the timer's change came in time to keep it from firing for its first due time.
  bool replaces(const TimerStory& timer) const {
    const auto& change = timer.change.value();
    // The API shows a key's new TTL whether or not the index has it.
    const bool seen = !(timer.watched && change.due) && change.confirmed < timer.set.due;
    // The API also shows no timer if Redis has lost it, and the DEL may then have failed.
    if (timer.watched && !change.taken && timeline_.fate(timer.set) != Fate::kept) {
      return false;
    }
    return timeline_.heard(change) || (binds(change) && seen);
  }

  /// Even after a gap, a key whose TTL was extended does not fire while it lives.
  void check_extension(const TimerStory& timer, const Fired& fired) {
    const auto& change = timer.change.value();
    if (!change.due || !change.taken || timeline_.fate(change) != Fate::kept) {
      return;
    }
    for (const auto& [due, entries] : fired) {
      if (entries.front()->added_ms < *change.due) {
        violated(timer, "early", fmt::format("fired at {}", entries.front()->added_ms));
      }
    }
  }

  void check_single(const TimerStory& timer, const Fired& fired) {
    const auto first = timer.set.due.value();
    const bool changed = timer.change && !undone(timer, *timer.change);
    const auto& last = changed ? *timer.change : timer.set;
    const bool replaced = changed && replaces(timer);
    if (undone(timer, timer.set) && fired.contains(first)) {
      violated(timer, "fired though Redis lost it", fmt::format("for {}", first));
    }
    if (changed) {
      check_extension(timer, fired);
    }
    if (replaced) {
      ++verdict_.checked[last.due ? "moves in time" : "cancels in time"];
    }
    for (const auto& [due, entries] : fired) {
      // If a key's expiry time was never read, its event has a later one. That is a millisecond
      // before the reading, and Redis 8 can expire a key in the very millisecond of its time.
      const auto stands_for = [&, at = due](std::optional<std::int64_t> wanted) {
        return wanted && (timer.watched ? at >= *wanted - 1 : at == *wanted);
      };
      if (!stands_for(last.due) && (replaced || !stands_for(first))) {
        violated(timer, timer.watched && !last.due ? "deleted key fired" : "not due",
                 fmt::format("fired for {}", due));
      }
    }
    // A move through the API that comes late makes a second timer. PEXPIREAT makes no second key.
    if (timer.watched && fired.size() > 1) {
      violated(timer, "repeat under another event",
               fmt::format("fired for {} and {}", fired.begin()->first, fired.rbegin()->first));
    }
    const bool exact = !timer.watched && binds(last);
    // A key that was set too late to live raises no `expired`.
    const bool owed = binds(timer.set) && (timer.set.confirmed || timer.set.taken < first);
    if (owed && last.due && (exact ? !fired.contains(*last.due) : fired.empty())) {
      missing(timer, *last.due);
    }
  }

  /// Whether a move to another node may have shifted a key's expiry from `wanted` to `due`. If the
  /// key expires before an engine has read it there, it looks given a new TTL.
  bool shifted(const TimerStory& timer, std::int64_t wanted, std::int64_t due) const {
    return wanted < due &&
           timeline_.key_moved(timer.rule + ":" + timer.id, wanted - timer.period, due) &&
           (due <= wanted + longest_shift_ms || timeline_.unattended(wanted, due));
  }

  void check_series(const TimerStory& timer, const Fired& fired) {
    const bool kept = timer.set.confirmed && timeline_.fate(timer.set) == Fate::kept;
    const bool owed = kept || (!timer.set.confirmed && !fired.empty() &&
                               timeline_.fate(timer.set.sent, fired.begin()->first) == Fate::kept);
    auto next = timer.set.due.value();
    const auto pass_to = [&](std::int64_t time) {
      for (; next <= time; next += timer.period) {
        if (owed) {
          missing(timer, next);
        }
      }
    };
    // After a shifted expiry, the series goes on from the old time or from the new one.
    std::int64_t shift = 0;
    for (const auto& [due, entries] : fired) {
      next += shift != 0 && (due - next - shift) % timer.period == 0 ? shift : 0;
      if ((due - next) % timer.period == 0) {
        pass_to(due - 1);
      }
      if ((due != next && !shifted(timer, next, due)) || due > timer.until.value_or(due)) {
        return violated(timer, "not due", fmt::format("fired for {}", due));
      }
      shift = due - next;
      next += timer.period;
    }
    pass_to(timer.until.value_or(history_.horizon));
  }

  const History& history_;
  Timeline timeline_;
  std::map<std::string, const test::StreamEntry*> events_;
  /// By timer, the due times that are recorded as cancelled.
  std::map<std::string, std::set<std::int64_t>> cancelled_;
  Verdict verdict_;
};

}  // namespace

Verdict check(const History& history) {
  return Checker{history}.run();
}

}  // namespace ticktally::soak
