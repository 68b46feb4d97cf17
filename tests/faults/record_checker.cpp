#include "tests/faults/record_checker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "tests/faults/timeline.hpp"

namespace ticktally::soak {
namespace {

/// A fault that begins this long after a receipt may still keep it from being recorded.
constexpr std::int64_t recording_ms = 1000;

/// What the receivers and the records say of one occurrence. The sets hold attempts' numbers.
struct Account {
  std::string name;
  std::string id;
  std::int64_t due = 0;
  std::int64_t last_heard_of = 0;
  std::set<std::string> events;
  std::multiset<int> accepted;
  std::multiset<int> refused;
  std::multiset<int> delivered;
  std::multiset<int> failed;
  int cancelled = 0;
};

bool covers(const std::multiset<int>& all, const std::multiset<int>& some) {
  return std::includes(all.begin(), all.end(), some.begin(), some.end());
}

class RecordChecker {
 public:
  RecordChecker(const History& history, Verdict& verdict)
      : history_{history}, timeline_{history}, verdict_{verdict} {}

  void run() {
    read_timers();
    for (const auto& receipt : history_.deliveries) {
      account_of(receipt).accepted.insert(receipt.attempt);
    }
    for (const auto& receipt : history_.refusals) {
      account_of(receipt).refused.insert(receipt.attempt);
    }
    for (const auto& record : history_.records) {
      enter(record);
    }
    for (const auto& [key, account] : accounts_) {
      const bool excused = timeline_.disturbed(account.due, account.last_heard_of + recording_ms);
      ++verdict_.checked[excused ? "histories near a fault" : "histories away from faults"];
      check_recorded(account, excused);
      check_received(account, excused);
    }
    for (const auto& lookup : history_.lookups) {
      check_lookup(lookup);
    }
  }

 private:
  void read_timers() {
    for (const auto& timer : history_.timers) {
      if (timer.change && !timer.change->due) {
        cancelled_.insert(timer.id);
      }
      if (timeline_.fate(timer.set.sent, timer.set.confirmed.value_or(*timer.set.due)) !=
          Fate::kept) {
        maybe_lost_.insert(timer.id);
      }
      if (timer.period > 0 && !timer.until) {
        endless_.insert(timer.id);
      }
    }
    for (const auto& cancel : history_.cancels) {
      cancelled_.insert(cancel.ids.begin(), cancel.ids.end());
    }
  }

  Account& account_of(const Record& record) {
    auto& account = accounts_[{record.rule, record.id, record.due}];
    account.name = fmt::format("{}/{} for {}", record.rule, record.id, record.due);
    account.id = record.id;
    account.due = record.due;
    account.last_heard_of = std::max(account.last_heard_of, record.time);
    account.events.insert(record.event);
    return account;
  }

  Account& account_of(const test::StreamEntry& receipt) {
    return account_of(Record{.rule = receipt.rule,
                             .id = receipt.id,
                             .event = receipt.event,
                             .due = receipt.due_ms,
                             .time = receipt.added_ms});
  }

  /// A key whose write Redis has lost looks deleted.
  bool may_be_cancelled(const std::string& id) const {
    return cancelled_.contains(id) || maybe_lost_.contains(id);
  }

  void enter(const Record& record) {
    auto& account = account_of(record);
    by_id_[record.id].push_back(record);
    ++verdict_.checked["records: " + record.outcome];
    if (record.outcome == "delivered") {
      account.delivered.insert(record.attempt);
    } else if (record.outcome == "failed") {
      account.failed.insert(record.attempt);
    } else if (record.outcome == "cancelled" && may_be_cancelled(record.id)) {
      ++account.cancelled;
    } else {
      violated("recorded as " + record.outcome + " without cause", account);
    }
  }

  /// What the records say has happened.
  void check_recorded(const Account& account, bool excused) {
    if (account.events.size() > 1) {
      violated("recorded under another event", account);
    }
    if (!covers(account.accepted, account.delivered)) {
      violated("recorded as delivered, and not received", account);
    }
    if (!excused && !covers(account.refused, account.failed)) {
      violated("recorded as failed, and not refused", account);
    }
    if (!excused && account.cancelled > 0 && !account.accepted.empty()) {
      violated("recorded as cancelled, and received", account);
    }
    if (!excused && account.cancelled > 1) {
      violated("recorded as cancelled twice", account);
    }
  }

  /// What has happened is in the records.
  void check_received(const Account& account, bool excused) {
    if (endless_.contains(account.id) && account.due > history_.horizon) {
      return;
    }
    const bool whole =
        covers(account.delivered, account.accepted) && covers(account.failed, account.refused);
    // A fault may lose an attempt's record, but then another attempt or a cancel ends it.
    const bool ended = !account.delivered.empty() || account.cancelled > 0 ||
                       maybe_lost_.contains(account.id) || cancelled_after_rollback(account);
    if (!whole && !(excused && ended)) {
      violated("received, and not recorded", account);
      verdict_.waiting = true;
    }
    verdict_.checked["histories that lack a receipt"] += whole ? 0 : 1;
  }

  /// Redis may have lost the commit that fired the occurrence, and a cancel then ended the timer.
  bool cancelled_after_rollback(const Account& account) {
    const auto ends_series = [&](const Record& record) {
      return record.outcome == "cancelled" && record.due < account.due &&
             record.time > account.last_heard_of;
    };
    return timeline_.fate(account.due, account.last_heard_of) != Fate::kept &&
           std::ranges::any_of(by_id_[account.id], ends_series);
  }

  void check_lookup(const Lookup& lookup) {
    ++verdict_.checked["look-ups by id"];
    if (lookup.waiting > 0 || lookup.past != by_id_[lookup.id]) {
      verdict_.violations.push_back(
          fmt::format("wrong look-up: {} has {} waiting and {} past, and the list has {} for it",
                      lookup.id, lookup.waiting, lookup.past.size(), by_id_[lookup.id].size()));
      verdict_.waiting = true;
    }
  }

  void violated(const std::string& name, const Account& account) {
    verdict_.violations.push_back(fmt::format(
        "{}: {} had {} accepted and {} refused; recorded are {} delivered, {} failed, {} cancelled",
        name, account.name, account.accepted.size(), account.refused.size(),
        account.delivered.size(), account.failed.size(), account.cancelled));
  }

  const History& history_;
  Timeline timeline_;
  Verdict& verdict_;
  std::map<std::tuple<std::string, std::string, std::int64_t>, Account> accounts_;
  std::map<std::string, std::vector<Record>> by_id_;
  /// The ids that a client tried to cancel, and those that still fire.
  std::set<std::string> cancelled_;
  std::set<std::string> endless_;
  /// The ids whose `set` Redis may have lost.
  std::set<std::string> maybe_lost_;
};

}  // namespace

void check_records(const History& history, Verdict& verdict) {
  RecordChecker{history, verdict}.run();
}

}  // namespace ticktally::soak
