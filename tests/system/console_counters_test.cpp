// Counters in the console.

#include "tests/system/console.hpp"

namespace ticktally::test {

BOOST_FIXTURE_TEST_SUITE(console_counters_test, Console)

BOOST_AUTO_TEST_CASE(a_count_shows_as_stored_and_pending_to_the_last_digit) {
  add_likes(1, Dialect::sqlite);
  database->query("UPDATE v5_like_num SET like_num = 9007199254740992 WHERE id = 1");
  config["counters"]["likes"]["flush_every"] = "1h";
  like("1", 1);
  start();
  // The flush at the start is the only one.
  wait_for("the first flush", [&] { return count_of("1").at("pending") == 0; });
  like("1", 2);
  visit("counters");
  search(" 1 ");
  see_all(".row td", "like_num|9,007,199,254,740,995|9,007,199,254,740,993|2|0");
}

BOOST_AUTO_TEST_CASE(a_missing_row_is_no_zero_and_parked_links_to_its_letters) {
  add_likes(1, Dialect::sqlite);
  start();
  like("8", 7);
  like("88", 1);
  wait_for("the likes to be parked", [&] { return like_letters().size() == 2; });
  visit("counters?id=1");
  see_all(".row td", "like_num|0|0|0|0");
  BOOST_TEST(!has(".row .callout"));

  search("2");
  see(".row .callout", "No such row");
  BOOST_TEST(!has(".row td"));

  search("8");
  see_all(".row td", "like_num|7|no row|0|7");
  click("[data-title=Parked] a");
  see_all(".letters tbody a", "8");
}

BOOST_AUTO_TEST_CASE(the_top_ids_lead_to_a_rows_columns_and_days) {
  use_database(Dialect::postgres);
  database->query(R"(DROP TABLE IF EXISTS post_days;
    CREATE TABLE post_days (id integer, day date, views bigint, paid decimal(20, 2),
                            PRIMARY KEY (id, day));
    INSERT INTO post_days VALUES (7, '2027-03-01', 40, 123456789012345678.10),
      (8, '2027-03-01', 55, 1), (7, '2027-02-28', 9, 0), (7, '2027-02-26', 3, 0.5))");
  config["counters"]["daily"] = Json::parse(R"({
    "hash": "daily", "field": "{id}:{bucket}:{column}", "bucket": "day", "zone": "Asia/Tokyo",
    "table": "post_days", "key": {"id": "{id}", "day": "{bucket}"}, "missing_rows": "insert",
    "columns": {"views": {}, "paid": {"scale": 2}}})");
  start();
  visit("counters?column=views&bucket=2027-03-02");
  see(".top", "No rows");
  click(keyed("Earlier"));
  see_all(".top td", "8|55|7|40");
  click(".top " + keyed("paid"));
  see_all(".top tbody a", "7|8");

  click(".top tbody a");
  see(".row " + keyed("views"), "40");
  see(".row " + keyed("paid"), "123,456,789,012,345,678.1");
  see(".buckets tbody");
  BOOST_TEST(texts(".buckets tr:nth-child(-n+4) [data-title=views]") == "40|9|–|3");
  click(keyed("2027-02-28") + " a");
  see_all(".row " + keyed("views") + " strong", "9");

  // The present day is that of the counter's zone.
  BOOST_TEST(engine.post("/v1/counters/daily/7?column=views", "step=1000").status == 204);
  click(keyed("Now"));
  see_all(".row " + keyed("views") + " strong", "1,000");
}

BOOST_AUTO_TEST_CASE(hours_and_months_step_over_the_end_of_a_year) {
  use_database(Dialect::sqlite);
  database->query(
      R"(CREATE TABLE uses (id integer, period text, n bigint, PRIMARY KEY (id, period));
    INSERT INTO uses VALUES (7, '2028-01-01T00', 1), (7, '2027-12-31T23', 2), (7, '2028-01', 3),
      (7, '2027-12', 4))");
  for (const auto* unit : {"hour", "month"}) {
    config["counters"][unit] = {{"hash", unit},
                                {"field", "{id}:{bucket}"},
                                {"bucket", unit},
                                {"table", "uses"},
                                {"key", {{"id", "{id}"}, {"period", "{bucket}"}}},
                                {"count_column", "n"}};
  }
  start();
  const std::string newest = ".buckets tbody tr:nth-child(-n+3) td";
  visit("counters?name=hour&id=7&bucket=2028-01-01T00");
  see_all(newest, "2028-01-01T00|1|2027-12-31T23|2|2027-12-31T22|–");
  visit("counters?name=month&id=7&bucket=2028-01");
  see_all(newest, "2028-01|3|2027-12|4|2027-11|–");
  click(keyed("Earlier"));
  see_all(".row td strong", "4");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ticktally::test
