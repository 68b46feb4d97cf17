#include "core/keys/pending_keys.hpp"

#include <boost/test/unit_test.hpp>

#include "tests/support/seeds.hpp"

namespace ticktally::test {
namespace {

struct Pending {
  using Queue = PendingKeys::Queue;
  using Ids = std::vector<std::string>;

  PendingKeys keys;
};

KeyEventLog random_log(Dice& dice, KeyEventLog& whole) {
  KeyEventLog events;
  for (int count = dice.between(0, 8); count > 0; --count) {
    const auto event = static_cast<KeyEvent>(dice.between(0, static_cast<int>(KeyEvent::scanned)));
    events.add(event);
    whole.add(event);
  }
  events.current.may_be_deletion = dice.percent(20);
  whole.current.may_be_deletion |= events.current.may_be_deletion;
  return events;
}

bool same_lives(const KeyEventLog& left, const KeyEventLog& right) {
  const auto members = [](const KeyLife& life) {
    return std::tuple{life.events,        life.written,   life.retimed,  life.removed,
                      life.restored,      life.evicted,   life.doubtful, life.may_be_deletion,
                      life.maybe_removed, life.before_gap};
  };
  return members(left.current) == members(right.current) &&
         std::ranges::equal(left.expired, right.expired, {}, members, members);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(pending_keys_test, Pending)

BOOST_AUTO_TEST_CASE(each_key_waits_once_in_the_order_of_its_first_event) {
  for (const auto* id : {"b", "a", "b", "c"}) {
    keys.note({id, KeyEvent::written});
  }
  BOOST_TEST(keys.hold_oldest(Queue::ready, 2) == (Ids{"b", "a"}));
  BOOST_TEST(keys.take("b").events() == 2);
  BOOST_TEST(keys.hold_oldest(Queue::ready, 2) == Ids{"c"});
}

BOOST_AUTO_TEST_CASE(a_key_that_is_dealt_with_leaves_nothing_behind) {
  keys.note({"a", KeyEvent::expired, 5});
  keys.note({"a", KeyEvent::scanned});
  BOOST_TEST(keys.scanned() == 1U);
  keys.hold("a");
  keys.take("a");
  BOOST_TEST(keys.oldest() == 5U);
  keys.release("a");
  BOOST_TEST(keys.size() + keys.bytes() + keys.scanned() + keys.oldest() == 0U);
}

BOOST_AUTO_TEST_CASE(an_event_that_comes_during_a_round_counts_as_pending_until_the_round_ends) {
  keys.hold("a");
  keys.take("a");
  keys.note({"a", KeyEvent::expired, 5});
  keys.news("a") = {};
  BOOST_TEST(keys.oldest() == 5U);
  keys.release("a");
  BOOST_TEST(keys.oldest() == 0U);
}

BOOST_AUTO_TEST_CASE(events_that_are_put_back_come_before_those_since) {
  keys.note({"a", KeyEvent::expired, 5});
  keys.hold("a");
  auto taken = keys.take("a");
  keys.note({"a", KeyEvent::removed, 6});
  keys.put_back("a", std::move(taken));
  keys.release("a");
  BOOST_TEST(keys.hold_oldest(Queue::ready, 1) == Ids{"a"});
  const auto events = keys.take("a");
  BOOST_TEST(!events.expired.at(0).removed);
  BOOST_TEST(events.current.removed);
  BOOST_TEST(events.first == 5U);
}

BOOST_AUTO_TEST_CASE(a_key_that_is_wanted_while_it_is_held_waits_again) {
  BOOST_TEST(keys.hold("a"));
  keys.take("a");
  BOOST_TEST(!keys.hold("a"));
  keys.release("a");
  BOOST_TEST(keys.size(Queue::ready) == 1U);
}

BOOST_AUTO_TEST_CASE(a_refreshed_key_is_ready_as_soon_as_anything_else_happens_to_it) {
  keys.note({"a", KeyEvent::retimed}, true);
  keys.note({"a", KeyEvent::retimed}, true);
  BOOST_TEST(keys.size(Queue::refreshed) == 1U);
  keys.note({"a", KeyEvent::removed}, true);
  BOOST_TEST(keys.size(Queue::ready) == 1U);
}

BOOST_AUTO_TEST_CASE(a_gap_casts_doubt_on_a_removal_that_a_round_has_taken) {
  keys.note({"a", KeyEvent::removed});
  keys.hold("a");
  auto taken = keys.take("a");
  keys.cast(Doubt::gap, [](const std::string&) { return true; });
  keys.put_back("a", std::move(taken));
  BOOST_TEST(!keys.take("a").current.deleted());
}

BOOST_AUTO_TEST_CASE(a_gap_on_any_master_casts_doubt_on_a_removal_from_outside_the_slot) {
  keys.note({"a", KeyEvent::removed_elsewhere});
  keys.cast(Doubt::gap, [](const std::string&) { return false; });
  keys.hold("a");
  BOOST_TEST(!keys.take("a").current.maybe_removed);
}

BOOST_AUTO_TEST_CASE(stored_logs_decode_as_their_events_in_order) {
  for_each_seed(3000, [](std::uint64_t seed) {
    Dice dice{seed};
    KeyEventLog whole;
    KeyEventLog appended;
    std::string stored;
    for (int parts = dice.between(1, 4); parts > 0; --parts) {
      const auto part = random_log(dice, whole);
      insist(!encode_events(part).empty(), "a stored log is empty");
      stored += encode_events(part);
      appended.append(part);
    }
    insist(same_lives(appended, whole), "appended logs differ from their events");
    insist(same_lives(decode_events(stored), whole), "decoded logs differ from their events");
  });
}

BOOST_AUTO_TEST_CASE(a_key_that_falls_due_again_during_each_round_does_not_keep_a_scan_open) {
  PendingKeys keys;
  keys.note({"7"});
  keys.hold("7");
  keys.take("7");
  BOOST_TEST(!keys.hold("7"));
  keys.release("7");
  BOOST_TEST((keys.scanned() == 0 && keys.size(PendingKeys::Queue::ready) == 1));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ticktally::test
