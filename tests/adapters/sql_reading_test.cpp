#include <algorithm>
#include <future>
#include <limits>
#include <map>
#include <set>

#include "tests/adapters/sql_fixture.hpp"

BOOST_AUTO_TEST_SUITE(sql_reading_test)

using namespace ticktally;
using namespace test::likes;
using namespace std::string_literals;
using test::Dialect;

ON_EACH_DATABASE(a_read_works_before_the_first_flush_and_with_any_id) {
  BOOST_TEST(stored({"2", "x", "1", "3", "9", "01", "\xff", "1\0"s, "", "99999999999", "1 OR 1",
                     "2"}) == "20 0 10 0 0 10 0 0 0 0 0 20");
  BOOST_TEST(stored({}).empty());
  check_fails(database->read("views", {"1"}, {}), Fault::not_found, "views");
}

ON_EACH_DATABASE(a_read_follows_a_changed_table) {
  config.database.connections = 1;
  connect();
  BOOST_TEST(stored({"1", "a"}) == "10 0");
  remake("id varchar(9) PRIMARY KEY, n decimal(20, 2)", "('a', -500)");
  BOOST_TEST(stored({"1", "a"}) == "0 -500");
  retype("bigint", "(0, 7), (1, 9223372036854775807)");
  BOOST_TEST(stored({"1", "a"}) == "9223372036854775807 0");
  server.query("DROP TABLE likes");
  settings.create_table = true;
  connect();
  BOOST_TEST(stored({"1"}) == "0");
}

ON_EACH_DATABASE(a_read_takes_thousands_of_ids) {
  std::vector<std::string> ids;
  for (int id = 5000; id > 0; --id) {
    ids.push_back(std::to_string(id));
  }
  BOOST_TEST(stored(ids).ends_with(" 0 0 20 10"));
}

ON_EACH_DATABASE(a_read_shows_letters_and_the_progress_of_batches) {
  const auto most = std::numeric_limits<std::int64_t>::max();
  auto part = part_of({{"user_1", "5"}, {"user_8", "-7"}, {"user_9", std::to_string(most)}});
  part.batch.parts = 3;
  part.index = 2;
  apply(part);
  add({{"user_8", "junk"}, {"user_9", std::to_string(most)}, {"user_7", "77"}, {"user_\xff", "3"}});
  server.query("UPDATE ticktally_dead SET outside_totals = true WHERE amount = 77");
  const auto read = [&] {
    return block_on(database->read("likes",
                                   {"user_1", "user_8", "user_9", "user_7", "user_\xff", "user_8"},
                                   {part.batch.id, random_id()}));
  };
  const auto reading = read();
  std::vector<Sum> parked;
  for (const auto& count : reading.counts) {
    parked.push_back(count.parked.number);
  }
  BOOST_TEST((parked == std::vector<Sum>{0, -7, Sum{most} * 2, 0, 3, -7}));
  BOOST_TEST((reading.counts.at(0).stored.number == 15));
  BOOST_TEST(reading.batches.size() == 1U);
  const auto& progress = reading.batches.at(part.batch.id);
  BOOST_TEST((progress.token == part.batch.token && progress.parts == 3));
  BOOST_TEST((progress.applied == std::set{2}));

  config.redis.name_space = "other";
  connect();
  BOOST_TEST(
      (read().batches.empty() && read().counts.at(1).parked.number == 0 && letters().empty()));
}

ON_EACH_DATABASE(a_read_does_not_wait_for_locked_rows) {
  block_on(database->prepare("likes"));
  auto application = server.connect();
  application.query("BEGIN; UPDATE likes SET n = 0");
  BOOST_TEST(stored({"1"}) == "10");
}

BOOST_FIXTURE_TEST_CASE(a_read_goes_ahead_of_parts_that_wait, Likes) {
  config.database.connections = 1;
  connect();
  std::promise<void> written;
  std::promise<bool> sealed;
  auto slow = part_of({{"user_1", "1"}});
  slow.still_sealed = [&] {
    written.set_value();
    return sealed.get_future().get();
  };
  auto first = database->apply(slow);
  written.get_future().wait();
  auto second = database->apply(part_of({{"user_1", "2"}}));
  auto read = database->read("likes", {"user_1"}, {});
  sealed.set_value(true);
  BOOST_TEST((block_on(read).counts.at(0).stored.number == 11));
  block_on(second);
  BOOST_TEST(stored({"1"}) == "13");
}

ON_EACH_DATABASE(pages_of_letters_hold_each_once_and_the_oldest_first) {
  BOOST_TEST(letters().empty());
  add({{"a", "1"}, {"b", "1"}, {"c", "1"}, {"d", "1"}});
  add({{"old", "2"}});
  server.query("UPDATE ticktally_dead SET created = 1700000000123 WHERE amount = 2");
  sql::Parked last;
  std::string fields;
  for (const std::size_t size : {2, 2, 1, 0}) {
    const auto page = block_on(database->letters("likes", {last.created, last.letter, 2}));
    BOOST_TEST(page.size() == size);
    for (const auto& letter : page) {
      fields += letter.increment.field;
      last = letter;
    }
  }
  BOOST_TEST((fields.starts_with("old") && std::ranges::is_permutation(fields, "oldabcd"s)),
             fields);
  BOOST_TEST(letters().at(0).created.time_since_epoch().count() == 1700000000123);
}

ON_EACH_DATABASE(a_letter_retried_twice_at_once_counts_once) {
  add({{"user_4", "5"}});
  const auto letter = check_parked("user_4", "missing row").letter;
  auto application = server.connect();
  server.query("INSERT INTO likes VALUES (4, 0)");
  application.query("BEGIN; UPDATE ticktally_dead SET reason = 'held'");
  auto first = database->retry("likes", letter);
  auto second = database->retry("likes", letter);
  wait_until_blocked();
  application.query("COMMIT");
  BOOST_TEST(block_on(first) != block_on(second));
  BOOST_TEST(!block_on(database->retry("likes", letter)));
  BOOST_TEST(counts() == "10 20 - 5");
  BOOST_TEST(letters().empty());
}

ON_EACH_DATABASE(a_retry_follows_the_settings_of_today) {
  add({{"post_4", "5"}});
  const auto before = check_parked("post_4", "does not match");
  settings.field = "post_{id}";
  connect();
  check_fails(database->retry("likes", before.letter), Fault::conflict, "missing row");
  const auto after = check_parked("post_4", "missing row");
  BOOST_TEST((after.letter == before.letter && after.created == before.created));
  settings.missing_rows = MissingRows::insert;
  connect();
  BOOST_TEST(block_on(database->retry("likes", before.letter)));
  BOOST_TEST(counts() == "10 20 - 5");
}

ON_EACH_DATABASE(a_letter_is_dropped_once_and_only_by_its_counter) {
  config.counters["views"] = settings;
  connect();
  BOOST_TEST(!block_on(database->drop("likes", "\xff\0'"s)));
  BOOST_TEST(!block_on(database->retry("likes", "\xff\0'"s)));
  add({{"user_4", "5"}});
  const auto letter = check_parked("user_4", "missing row").letter;
  BOOST_TEST(!block_on(database->drop("views", letter)));
  BOOST_TEST(!block_on(database->retry("views", letter)));
  BOOST_TEST(block_on(database->drop("likes", letter)));
  BOOST_TEST(!block_on(database->drop("likes", letter)));
  BOOST_TEST(counts() == "10 20 -");
}

ON_EACH_DATABASE(listed_letters_are_retried_or_dropped_and_no_others) {
  add({{"user_4", "4"}, {"user_5", "5"}, {"user_6", "6"}, {"user_7", "7"}});
  std::map<std::string, std::string> letter_of;
  for (const auto& letter : letters()) {
    letter_of[letter.increment.field] = letter.letter;
  }
  server.query("INSERT INTO likes VALUES (4, 0), (5, 0), (7, 0)");
  const std::set<std::string> listed{letter_of["user_4"], letter_of["user_5"], letter_of["user_6"],
                                     "gone"};
  const auto retried = block_on(database->retry_listed("likes", listed));
  BOOST_TEST(retried.done == 2U);
  BOOST_TEST(retried.parked == 1U);
  BOOST_TEST(retried.passed_over == 1U);
  BOOST_TEST(counts() == "10 20 - 4 5 0");

  const auto dropped = block_on(database->drop_listed("likes", listed));
  BOOST_TEST(dropped.done == 1U);
  BOOST_TEST(dropped.passed_over == 3U);
  BOOST_TEST(check_parked("user_7", "missing row").letter == letter_of["user_7"]);
}

ON_EACH_DATABASE(pruning_deletes_whole_old_batches_a_few_at_a_time) {
  BOOST_TEST(!block_on(database->prune("likes", {})));
  const auto now = std::chrono::floor<Duration>(std::chrono::system_clock::now());
  std::string rows;
  // Only the header has the age: a part may have gone in much later.
  const auto enter = [&](const std::string& counter, const std::string& batch, int days) {
    const auto then = now - std::chrono::days{days};
    rows += fmt::format(
        "{0}('{1}', '{2}', '{3}', -1, 't', 1, {4}), ('{1}', '{2}', '{3}', 0, 't', 1, {5})",
        rows.empty() ? "" : ", ", config.redis.name_space, counter, batch,
        then.time_since_epoch().count(), now.time_since_epoch().count());
  };
  enter("likes", "held", 30);
  enter("likes", "young", 6);
  enter("views", "foreign", 30);
  for (int i = 0; i < 700; ++i) {
    enter("likes", std::to_string(i), 8);
  }
  server.query(
      "INSERT INTO ticktally_ledger (namespace, counter, batch, part, token, parts, created) "
      "VALUES " +
      rows);
  BOOST_TEST(block_on(database->prune("likes", {"held"})));
  BOOST_TEST(rows_in("ticktally_ledger") == "406");
  BOOST_TEST(!block_on(database->prune("likes", {"held"})));
  BOOST_TEST(rows_in("ticktally_ledger") == "6");
  BOOST_TEST(rows_in("ticktally_ledger WHERE batch IN ('held', 'young', 'foreign')") == "6");
}

ON_EACH_DATABASE(a_query_gives_names_and_then_rows_and_cannot_write) {
  using Rows = std::vector<std::vector<sql::Cell>>;
  const auto rows_of = [&](const std::string& text) {
    Rows rows;
    sql::query(server.url(), text, [&](auto row) { rows.push_back(std::move(row)); });
    return rows;
  };
  remake("id int, day date, n varchar(9)", "(1, '2031-02-03', 'é?'), (2, NULL, '')");
  const Rows expected{{"id", "day", "n"}, {"1", "2031-02-03", "é?"}, {"2", std::nullopt, ""}};
  BOOST_TEST((rows_of("SELECT * FROM likes ORDER BY id") == expected));
  BOOST_TEST((rows_of("SELECT * FROM likes WHERE id = 0;") == Rows{expected.front()}));
  for (const auto* text :
       {"DELETE FROM likes", "DELETE FROM likes RETURNING id", "DROP TABLE likes",
        "COMMIT; DELETE FROM likes", "SELECT * FROM nowhere", ""}) {
    BOOST_TEST_CONTEXT(text) {
      BOOST_CHECK_THROW(rows_of(text), Error);
    }
  }
  BOOST_TEST(rows_in("likes") == "2");
}

BOOST_AUTO_TEST_SUITE_END()
