#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "bench/engine.hpp"
#include "bench/likes.hpp"
#include "bench/scenario.hpp"
#include "tests/support/reference_jobs.hpp"

namespace ticktally::bench {
namespace {

int likes_of_row(int id) {
  return id % 7 + 1;
}

void check_rows(test::PostgresServer& postgres, int rows, const std::string& column = "like_num") {
  require(postgres.value("SELECT count(*) FROM v5_like_num WHERE " + column + " = id % 7 + 1") ==
              std::to_string(rows),
          "every row to hold its " + column);
}

/// The time runs from the seal until the batch is dropped, which follows its last commit.
/// `check` runs before the engine stops, since a stopping engine flushes again.
Readings time_flush(Bench& bench, const nlohmann::json& config, int rows,
                    const std::function<void()>& check) {
  auto& redis = bench.redis;
  start_slowlog(redis);
  RunningEngine engine{config, RunningEngine::Wait::no};
  const auto sealed = [&] { return redis.call({"EXISTS", test::likes_hash}).integer == 0; };
  engine.poll("the seal", sealed, std::chrono::milliseconds{1});

  const Meter meter{redis, {engine.cpu()}};
  engine.poll("the flush", [&] { return !flushing(redis); });
  auto readings = meter.throughput(rows);
  readings.push_back(longest_command(redis));
  check();
  return readings + engine.finish();
}

Readings flush_by_engine(Bench& bench, test::PostgresServer& postgres, int rows) {
  renew_likes_table(postgres, rows);
  fill_likes_hash(bench.redis, rows, likes_of_row);
  return time_flush(bench, likes_config(bench.redis, postgres), rows,
                    [&] { check_rows(postgres, rows); });
}

Readings flush_three_columns(Bench& bench, test::PostgresServer& postgres, int rows) {
  const std::vector<std::string> columns{"like_num", "view_num", "share_num"};
  renew_likes_table(postgres, rows);
  postgres.query(
      "ALTER TABLE v5_like_num ADD view_num integer DEFAULT 0, ADD share_num integer DEFAULT 0");
  auto config = likes_config(bench.redis, postgres);
  config["counters"]["likes"].merge_patch(
      {{"field", "user_{id}:{column}"}, {"count_column", nullptr}, {"columns", columns}});
  for (const auto& column : columns) {
    fill_likes_hash(bench.redis, rows, likes_of_row, "user_{}:" + column);
  }
  return time_flush(bench, config, rows, [&] {
    for (const auto& column : columns) {
      check_rows(postgres, rows, column);
    }
  });
}

std::string update_statement(const std::string& ids, const std::string& steps) {
  return fmt::format(
      "UPDATE v5_like_num SET like_num = like_num + batch.step "
      "FROM unnest('{{{}}}'::integer[], '{{{}}}'::integer[]) AS batch (id, step) "
      "WHERE v5_like_num.id = batch.id",
      ids, steps);
}

/// The statement is made beforehand, with its ids in the table's order.
Readings flush_by_update(Bench& bench, test::PostgresServer& postgres, int rows) {
  renew_likes_table(postgres, rows);
  std::string ids;
  std::string steps;
  for (int id = 1; id <= rows; ++id) {
    ids += fmt::format("{}{}", id == 1 ? "" : ",", id);
    steps += fmt::format("{}{}", id == 1 ? "" : ",", likes_of_row(id));
  }
  const auto update = update_statement(ids, steps);
  const Meter meter{bench.redis, {}};
  postgres.query(update);
  auto readings = meter.speed(rows);
  check_rows(postgres, rows);
  return readings;
}

/// The same statement, made from the hash. It has no ledger, and holds all the rows at once.
Readings flush_by_scan_and_update(Bench& bench, test::PostgresServer& postgres, int rows) {
  renew_likes_table(postgres, rows);
  fill_likes_hash(bench.redis, rows, likes_of_row);
  auto redis = bench.redis.client();
  const Meter meter{bench.redis, {}};
  std::string ids;
  std::string steps;
  std::string cursor = "0";
  do {
    const auto page = redis.call({"HSCAN", test::likes_hash, cursor, "COUNT", "1000"}).elements;
    cursor = page.at(0).text;
    const auto& items = page.at(1).elements;
    for (std::size_t i = 0; i < items.size(); i += 2) {
      ids.append(ids.empty() ? "" : ",").append(items[i].text, items[i].text.find('_') + 1);
      steps.append(steps.empty() ? "" : ",").append(items[i + 1].text);
    }
  } while (cursor != "0");
  postgres.query(update_statement(ids, steps));
  auto readings = meter.speed(rows);
  check_rows(postgres, rows);
  return readings;
}

void run_flush(Bench& bench) {
  const std::string peer = "one bare UPDATE";
  const int rows = bench.settings.rows;
  test::PostgresServer postgres;
  bench.alternate({{"ticktally", [&] { return flush_by_engine(bench, postgres, rows); }},
                   {peer, [&] { return flush_by_update(bench, postgres, rows); }, Side::peer},
                   {"bare HSCAN and UPDATE",
                    [&] { return flush_by_scan_and_update(bench, postgres, rows); }, Side::peer}});
  bench.compare(
      {"Rows flushed from Redis to PostgreSQL", "rate", "ticktally", peer, Better::higher, 0.8});
}

void run_flush_columns(Bench& bench) {
  const int rows = bench.settings.rows;
  test::PostgresServer postgres;
  bench.alternate({{"one column", [&] { return flush_by_engine(bench, postgres, rows); }},
                   {"three columns", [&] { return flush_three_columns(bench, postgres, rows); }}});
  bench.compare({"Time to flush three columns of each row", "time", "three columns", "one column",
                 Better::lower, 1.5});
}

void run_large_flush(Bench& bench) {
  test::PostgresServer postgres;
  bench.once(
      {"ticktally", [&] { return flush_by_engine(bench, postgres, bench.settings.large_rows); }});
}

const Registration flush_scenario{
    {"flush", "one hash flushed to PostgreSQL, from its seal to the last commit", run_flush}};
const Registration flush_columns_scenario{
    {"flush-columns", "a flush of three columns of each row, and of one", run_flush_columns}};
const Registration large_flush_scenario{
    {"large-flush", "the same with a far larger hash, in one run", run_large_flush}};

}  // namespace
}  // namespace ticktally::bench
