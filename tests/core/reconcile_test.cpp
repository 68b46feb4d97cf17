#include "core/keys/reconcile.hpp"

#include <boost/test/unit_test.hpp>
#include <set>

#include "core/counters/batch_parts.hpp"
#include "core/keys/late_expiries.hpp"
#include "core/timers/replace.hpp"

namespace ticktally {
namespace {

using namespace std::chrono_literals;
using enum KeyEvent;

constexpr Time now{1'800'000'000'000ms};
const Value old_value{Value::Kind::text, "old"};
const Value new_value{Value::Kind::text, "new"};
const KeyReading missing;

Timer timer_due(Time due, KeyState key = KeyState::armed) {
  return {.timing{.anchor = due}, .due = due, .value = old_value, .key = key};
}

KeyReading key_until(Time expires) {
  return {.exists = true, .expires = expires, .value = new_value};
}

KeyEventLog log(std::initializer_list<KeyEvent> events) {
  KeyEventLog folded;
  for (const auto event : events) {
    folded.add(event);
  }
  return folded;
}

/// For a rule that repeats every hour.
Verdict judge(std::optional<Timer> timer, std::initializer_list<KeyEvent> before,
              KeyReading reading, std::initializer_list<KeyEvent> around = {}) {
  return reconcile({"id", std::move(timer)}, {log(before), std::move(reading), now, log(around)},
                   Schedule{{.repeat = "1h"}});
}

/// For a key that is missing, and whose events have a doubt among them.
TimerUpdate after(Doubt doubt, Timer timer, std::initializer_list<KeyEvent> earlier,
                  std::initializer_list<KeyEvent> later = {}) {
  auto events = log(earlier);
  events.cast(doubt);
  events.append(log(later));
  return reconcile({"id", std::move(timer)}, {events, missing, now}, Schedule{{.repeat = "1h"}})
      .update;
}

bool fired_once(const TimerUpdate& update, Time due, const Value& value) {
  return update.fired == std::vector<Occurrence>{{"id", due, value}};
}

}  // namespace

BOOST_AUTO_TEST_SUITE(reconcile_test)

BOOST_AUTO_TEST_CASE(a_key_that_the_reading_expires_fires_and_waits_to_be_restored) {
  const auto [update, used, unsettled, without_value] =
      judge(timer_due(now - 1ms), {}, missing, {expired});
  BOOST_TEST(fired_once(update, now - 1ms, old_value));
  BOOST_TEST((update.timer->due == now - 1ms + 1h));
  BOOST_TEST((update.timer->key == KeyState::needs_arming));
  BOOST_TEST(unsettled.events() == 0);
}

BOOST_AUTO_TEST_CASE(a_key_that_expires_in_the_millisecond_of_its_time_keeps_that_time) {
  const auto update = judge(timer_due(now), {expired}, missing).update;
  BOOST_TEST(fired_once(update, now, old_value));
  BOOST_TEST((update.timer.value().due == now + 1h));
}

BOOST_AUTO_TEST_CASE(only_order_tells_an_extension_from_a_new_key) {
  const auto extended = judge(timer_due(now - 1s), {retimed}, key_until(now + 1min)).update;
  BOOST_TEST(extended.fired.empty());
  BOOST_TEST((extended.timer->timing.anchor == now + 1min));

  const auto anew = judge(timer_due(now - 1s), {expired, written, retimed}, key_until(now + 1min));
  BOOST_TEST(fired_once(anew.update, now - 1s, old_value));
  BOOST_TEST((anew.update.timer->due == now + 1min));
  BOOST_TEST((anew.update.timer->value == new_value));
}

BOOST_AUTO_TEST_CASE(a_reading_that_may_be_of_a_later_key_is_not_used) {
  const auto timer = timer_due(now - 1ms);
  const auto verdict = judge(timer, {written}, key_until(now + 1min), {expired, written, retimed});
  BOOST_TEST((verdict.update.timer == timer));
  BOOST_TEST(verdict.update.fired.empty());
  BOOST_TEST(verdict.unsettled.events() == 4);
}

BOOST_AUTO_TEST_CASE(a_delete_after_the_expiry_cancels_the_series_but_not_the_occurrence) {
  const auto update = judge(timer_due(now - 1s), {expired, written, removed}, missing).update;
  BOOST_TEST(fired_once(update, now - 1s, old_value));
  BOOST_TEST(!update.timer);
}

BOOST_AUTO_TEST_CASE(a_delete_before_the_due_time_cancels_however_late_it_is_seen) {
  const auto update = judge(timer_due(now - 1s), {removed}, missing).update;
  BOOST_TEST(update.fired.empty());
  BOOST_TEST(!update.timer);
}

BOOST_AUTO_TEST_CASE(a_key_found_missing_fires_if_its_time_has_passed_and_else_is_cancelled) {
  BOOST_TEST(fired_once(judge(timer_due(now - 1s), {}, missing).update, now - 1s, old_value));
  BOOST_TEST(!judge(timer_due(now + 1s), {}, missing).update.timer);
  BOOST_TEST(
      judge(timer_due(now + 1s, KeyState::needs_arming), {}, missing).update.timer.has_value());
}

BOOST_AUTO_TEST_CASE(an_evicted_key_fires_by_the_clock) {
  const auto waiting = judge(timer_due(now + 1s), {evicted}, missing).update;
  BOOST_TEST((waiting.timer == timer_due(now + 1s, KeyState::evicted)));
  const auto due = judge(timer_due(now - 1s, KeyState::evicted), {}, missing).update;
  BOOST_TEST(fired_once(due, now - 1s, old_value));
  BOOST_TEST((due.timer->key == KeyState::needs_arming));
}

BOOST_AUTO_TEST_CASE(with_on_evict_cancel_an_evicted_key_never_fires) {
  for (const auto due : {now + 1min, now - 1s}) {
    const auto update = reconcile({"id", timer_due(due)}, {log({evicted}), missing, now},
                                  Schedule{{}}, {.cancel_on_evict = true})
                            .update;
    BOOST_TEST((!update.timer && update.fired.empty()));
    BOOST_TEST(update.dropped.at(0).reason == "Redis evicted its key");
  }
}

BOOST_AUTO_TEST_CASE(an_overdue_timer_without_a_key_and_a_new_key_that_has_expired_both_fire) {
  const auto timer = timer_due(now - 1s, KeyState::evicted);
  const auto update = judge(timer, {written, retimed, expired}, missing).update;
  BOOST_TEST(update.fired.size() == 2U);
  BOOST_TEST((update.fired.at(0) == Occurrence{"id", now - 1s, old_value}));
}

BOOST_AUTO_TEST_CASE(the_index_may_lag_only_a_little_behind_a_distant_ttl_that_grows) {
  BOOST_TEST(may_lag(now + 1min, now + 75s, now));
  BOOST_TEST(!may_lag(now + 1min, now + 76s, now));
  BOOST_TEST(!may_lag(now + 1min, now + 59s, now));
  BOOST_TEST(!may_lag(now + 10s, now + 11s, now));
  BOOST_TEST(!may_lag(now + 24h, now + 24h + longest_lag + 1ms, now));
}

BOOST_AUTO_TEST_CASE(a_key_that_expires_at_the_due_time_does_not_move_the_anchor) {
  auto timer = timer_due(now + 1h, KeyState::needs_arming);
  timer.timing.anchor = now - 24h;
  const auto update = judge(timer, {written, retimed}, key_until(now + 1h)).update;
  BOOST_TEST((update.timer->timing.anchor == now - 24h));
  BOOST_TEST((update.timer->key == KeyState::armed));
}

BOOST_AUTO_TEST_CASE(keys_that_expired_unread_fire_without_data_each_at_its_own_time) {
  const auto update =
      judge({}, {written, retimed, expired, written, retimed, expired}, missing).update;
  BOOST_TEST_REQUIRE(update.fired.size() == 2U);
  BOOST_TEST((update.fired[0].due < update.fired[1].due));
  BOOST_TEST((update.fired[1].due < now));
  BOOST_TEST((update.fired[0].value == Value{} && update.fired[1].value == Value{}));
}

BOOST_AUTO_TEST_CASE(a_ttl_cut_short_keeps_the_value_and_a_write_does_not) {
  BOOST_TEST(fired_once(judge(timer_due(now + 1h), {retimed, expired}, missing).update, now - 1ms,
                        old_value));
  BOOST_TEST(
      fired_once(judge(timer_due(now - 1s), {written, expired}, missing).update, now - 1s, {}));
}

BOOST_AUTO_TEST_CASE(of_the_occurrences_missed_in_an_outage_the_latest_fires) {
  const auto update = judge(timer_due(now - 1000h - 1min), {}, missing).update;
  BOOST_TEST(fired_once(update, now - 1min, old_value));
  BOOST_TEST((update.timer->due == now + 59min));
}

BOOST_AUTO_TEST_CASE(the_key_that_the_api_replaces_neither_fires_nor_moves_the_new_timer) {
  const auto unwritten = timer_due(now + 1h, KeyState::needs_writing);
  BOOST_TEST((judge(unwritten, {retimed}, key_until(now + 1min)).update.timer == unwritten));

  const auto update = judge(timer_due(now + 1h, KeyState::written), {expired, written, retimed},
                            key_until(now + 1h))
                          .update;
  BOOST_TEST(update.fired.empty());
  BOOST_TEST((update.timer->key == KeyState::armed));
}

BOOST_AUTO_TEST_CASE(a_key_of_the_api_that_expires_unread_still_has_its_data) {
  const auto timer = timer_due(now - 1s, KeyState::written);
  BOOST_TEST(
      fired_once(judge(timer, {written, retimed, expired}, missing).update, now - 1s, old_value));
}

BOOST_AUTO_TEST_CASE(a_key_that_moves_to_another_node_keeps_its_timer) {
  auto timer = timer_due(now + 1h);
  timer.timing.repeat = "daily";
  const auto update = judge(timer, {removed}, key_until(now + 1h + 2ms), {restored}).update;
  BOOST_TEST((update.timer->timing == timer.timing));
  BOOST_TEST((update.timer->due == now + 1h + 2ms));
}

BOOST_AUTO_TEST_CASE(a_key_that_is_deleted_around_a_slot_migration_does_not_fire) {
  BOOST_TEST(!judge(timer_due(now - 1s), {removed_elsewhere}, missing).update.timer);
  BOOST_TEST(!judge(timer_due(now - 1s), {}, missing, {removed_elsewhere}).update.timer);
  BOOST_TEST(judge(timer_due(now - 1s), {moved, removed, removed}, missing).update.fired.empty());
  BOOST_TEST(after(Doubt::slot_moved, timer_due(now - 1s), {removed}).fired.empty());
}

BOOST_AUTO_TEST_CASE(a_del_that_stands_for_an_expiry_cancels_nothing) {
  for (const auto& update :
       {judge(timer_due(now - 1s), {removed_elsewhere, expired}, missing).update,
        judge(timer_due(now - 1s), {removed, expired}, missing).update,
        judge(timer_due(now - 1s), {expired, removed_elsewhere}, missing).update,
        after(Doubt::slot_moved, timer_due(now - 1s), {expired, removed}),
        after(Doubt::gap, timer_due(now - 1s), {removed})}) {
    BOOST_TEST(fired_once(update, now - 1s, old_value));
    BOOST_TEST((update.timer.value().due == now - 1s + 1h));
  }
}

BOOST_AUTO_TEST_CASE(a_cancel_holds_for_a_key_that_expires_just_after_it_has_moved) {
  const auto cancelled = cancel(timer_due(now - 1s), true, Schedule{{}}, now).timer;
  const auto update = judge(cancelled, {removed, expired}, missing).update;
  BOOST_TEST(update.fired.empty());
  BOOST_TEST(!update.timer);
  BOOST_TEST(judge(cancelled, {removed, written, retimed, expired}, missing).update.fired.size() ==
             1U);
}

BOOST_AUTO_TEST_CASE(
    an_expiry_in_the_millisecond_of_its_time_is_not_the_late_one_of_an_earlier_key) {
  LateExpiries late;
  late.has_fired("id");
  const StoredTimer stored{"id", timer_due(now)};
  Evidence evidence{log({expired}), missing, now};
  late.filter(stored, evidence);
  const auto update = reconcile(stored, evidence, Schedule{{.repeat = "1h"}}).update;
  BOOST_TEST(fired_once(update, now, old_value));
  BOOST_TEST((update.timer.value().due == now + 1h));
}

BOOST_AUTO_TEST_CASE(an_expiry_that_two_masters_report_fires_once) {
  const auto update =
      reconcile({"id", timer_due(now - 1s)}, {log({expired, expired}), missing, now}, Schedule{{}})
          .update;
  BOOST_TEST(fired_once(update, now - 1s, old_value));
}

BOOST_AUTO_TEST_CASE(events_from_before_a_gap_do_not_shift_a_series) {
  const auto unarmed = timer_due(now - 1s, KeyState::needs_arming);
  for (const auto& update : {after(Doubt::gap, timer_due(now - 1s), {written, retimed}, {expired}),
                             after(Doubt::gap, unarmed, {expired}, {written, retimed, expired})}) {
    BOOST_TEST_REQUIRE(update.fired.size() == 1U);
    BOOST_TEST((update.fired.front().due == now - 1s));
    BOOST_TEST((update.timer.value().due == now - 1s + 1h));
  }
}

BOOST_AUTO_TEST_CASE(a_restore_whose_commit_was_lost_does_not_shift_a_series) {
  const auto next_due = [](Time mark) {
    KeyEventLog events;
    auto position = position_of(mark);
    for (const auto event : {written, retimed, expired}) {
      events.add(event, ++position);
    }
    return reconcile({"id", timer_due(now - 5s)}, {events, missing, now},
                     Schedule{{.repeat = "1h"}})
        .update.timer.value()
        .due;
  };
  BOOST_TEST((next_due(now - 4s) == now - 5s + 1h));
  // Before the due time, it can only be the application's write.
  BOOST_TEST((next_due(now - 6s) == now - 1ms + 1h));
}

BOOST_AUTO_TEST_CASE(an_expiry_that_comes_after_the_clock_has_fired_its_timer_is_dropped_once) {
  LateExpiries late;
  Evidence vanished{{}, missing, now};
  late.filter({"id", timer_due(now - 1s)}, vanished);
  for (const std::size_t left : {0U, 1U}) {
    Evidence afterwards{log({expired}), missing, now};
    late.filter({"id"}, afterwards);
    BOOST_TEST(afterwards.before.expired.size() == left);
  }
}

BOOST_AUTO_TEST_CASE(a_field_that_a_scan_gives_twice_is_in_one_part_once) {
  BatchParts parts{3};
  for (int i = 0; i < 200; ++i) {
    parts.add({"user_" + std::to_string(i % 100), "1"});
  }
  BOOST_TEST(parts.drop_repeats() == 100U);
  std::multiset<std::string> fields;
  for (int part = 0; part < 3; ++part) {
    for (const auto& increment : parts.take(part)) {
      fields.insert(increment.field);
    }
  }
  BOOST_TEST(fields.size() == 100U);
  BOOST_TEST(fields.count("user_7") == 1U);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ticktally
