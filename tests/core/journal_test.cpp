#include "core/keys/journal.hpp"

#include <boost/test/unit_test.hpp>

namespace ticktally::test {

BOOST_AUTO_TEST_SUITE(journal_test)

constexpr auto mark = position_of(Time{Duration{1000}});
constexpr auto later_mark = position_of(Time{Duration{1100}});

bool covers(Journal& journal, KeyEvent event, EventPosition position) {
  return journal.covers({"a", event, position}, true);
}

BOOST_AUTO_TEST_CASE(a_position_covers_every_event_of_its_key_up_to_there) {
  Journal journal;
  journal.add({"a", mark + 5});
  journal.add({"a", mark + 2});
  BOOST_TEST(covers(journal, KeyEvent::removed, mark + 5));
  BOOST_TEST(!covers(journal, KeyEvent::removed, mark + 6));
  BOOST_TEST(!covers(journal, KeyEvent::removed, 0));
  BOOST_TEST(!journal.covers({"b", KeyEvent::removed, mark + 1}, true));
}

BOOST_AUTO_TEST_CASE(a_bound_covers_one_expiry_and_the_writes_that_led_to_it) {
  Journal journal;
  journal.add({"a", Journal::expired_before(later_mark)});
  BOOST_TEST(covers(journal, KeyEvent::written, mark + 1));
  BOOST_TEST(covers(journal, KeyEvent::expired, mark + 2));
  BOOST_TEST(!covers(journal, KeyEvent::written, mark + 3));
  BOOST_TEST(!covers(journal, KeyEvent::expired, mark + 4));
}

BOOST_AUTO_TEST_CASE(a_bound_hides_no_lower_position) {
  Journal journal;
  journal.add({"a", Journal::expired_before(later_mark)});
  journal.add({"a", mark + 2});
  BOOST_TEST(covers(journal, KeyEvent::removed, mark + 2));
  BOOST_TEST(!covers(journal, KeyEvent::removed, mark + 3));
  BOOST_TEST(!covers(journal, KeyEvent::expired, later_mark + 1));
}

BOOST_AUTO_TEST_CASE(a_bound_for_a_restore_covers_one_replayed_write_and_its_ttl) {
  Journal journal;
  journal.add({"a", Journal::restored_before(later_mark)});
  BOOST_TEST(!journal.covers({"a", KeyEvent::written, mark + 1}, false));
  BOOST_TEST(covers(journal, KeyEvent::written, mark + 2));
  BOOST_TEST(covers(journal, KeyEvent::retimed, mark + 3));
  BOOST_TEST(!covers(journal, KeyEvent::written, mark + 4));
  BOOST_TEST(!covers(journal, KeyEvent::retimed, mark + 5));
  BOOST_TEST(!covers(journal, KeyEvent::expired, mark + 6));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ticktally::test
