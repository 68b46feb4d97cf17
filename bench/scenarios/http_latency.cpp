#include <fmt/core.h>

#include <atomic>
#include <future>
#include <nlohmann/json.hpp>

#include "bench/engine.hpp"
#include "bench/http_connection.hpp"
#include "bench/http_message.hpp"
#include "bench/likes.hpp"
#include "bench/scenario.hpp"
#include "bench/sink.hpp"
#include "tests/support/reference_jobs.hpp"

namespace ticktally::bench {
namespace {

/// The API's limits.
constexpr int tags_per_batch = 10'000;
constexpr int tag_bytes = 512;
constexpr std::size_t largest_body = 16 << 20;

/// A step for each tag. The longest ids fill a third of the body, and white space the rest.
std::string largest_batch() {
  std::string body;
  for (int tag = 1; tag <= tags_per_batch; ++tag) {
    body += fmt::format(R"({}"{:x>{}}":1)", tag == 1 ? '{' : ',', tag, tag_bytes);
    body.resize((largest_body - 1) * tag / tags_per_batch, ' ');
  }
  return body + '}';
}

/// Adds the counter `tags`, and its table with a row for each id of the batch.
void add_tags_counter(nlohmann::json& config, test::PostgresServer& postgres) {
  config["counters"]["tags"] = {{"hash", "tags"}, {"table", "tags"}, {"count_column", "uses"}};
  postgres.query(fmt::format(
      "DROP TABLE IF EXISTS tags; CREATE TABLE tags (id text PRIMARY KEY, uses integer DEFAULT 0); "
      "INSERT INTO tags SELECT lpad(n::text, {}, 'x') FROM generate_series(1, {}) AS n",
      tag_bytes, tags_per_batch));
  postgres.query("VACUUM ANALYZE tags");
}

/// Posts the largest batch again as soon as it is accepted, from construction on.
class BatchPoster {
 public:
  explicit BatchPoster(int port) : connection_(port) {
    post();
    posting_ = std::async(std::launch::async, [this] {
      while (!stopping_) {
        post();
      }
    });
  }

  ~BatchPoster() { stopping_ = true; }

  /// Returns how many were accepted. Throws if one was not.
  int stop() {
    stopping_ = true;
    posting_.get();
    return accepted_;
  }

 private:
  void post() {
    connection_.request("POST", "/v1/counters/tags", body_);
    ++accepted_;
  }

  HttpConnection connection_;
  std::string body_ = largest_batch();
  int accepted_ = 0;
  std::atomic<bool> stopping_ = false;
  /// Last, since its destructor waits for the thread.
  std::future<void> posting_;
};

/// `uploads` posts the same batches to a server that only takes their bytes. For the last two, that
/// server also sends the steps to Redis: as one transaction, or in parts that each stand alone.
enum class OtherClient { none, posts_batches, uploads, transactions, parts };

void add_tags_barely(test::RedisClient& redis, bool as_transaction) {
  constexpr int tags_per_part = 100;
  std::vector<test::RedisCommand> commands;
  if (as_transaction) {
    redis.call({"MULTI"});
  }
  for (int tag = 1; tag <= tags_per_batch; ++tag) {
    commands.push_back({"HINCRBY", "bare", fmt::format("{:x>{}}", tag, tag_bytes), "1"});
    if (tag % tags_per_part == 0) {
      redis.pipeline(std::exchange(commands, {}));
    }
  }
  if (as_transaction) {
    redis.call({"EXEC"});
  }
}

Readings latency_of_likes(Bench& bench, test::PostgresServer& postgres, OtherClient other) {
  const int likes = bench.settings.latency_likes;
  auto config = likes_config(bench.redis, postgres);
  add_tags_counter(config, postgres);
  renew_likes_table(postgres, liked_ids);
  RunningEngine engine{config};
  auto redis = bench.redis.client();
  const auto read_upload = [&](std::string_view input) -> std::optional<Exchange> {
    const auto request = read_http_message(input);
    if (!request) {
      return std::nullopt;
    }
    if (other != OtherClient::uploads) {
      add_tags_barely(redis, other == OtherClient::transactions);
    }
    return Exchange{request->length, "HTTP/1.1 204 No Content\r\n\r\n"};
  };
  const Sink other_server{read_upload, ""};
  const bool to_engine = other == OtherClient::posts_batches;
  std::optional<BatchPoster> poster;
  if (other != OtherClient::none) {
    poster.emplace(to_engine ? engine.port() : other_server.port());
  }
  auto readings = send_by_wrk(bench.redis, like_requests(engine.port(), likes), {engine.cpu()});
  const int batches = poster ? poster->stop() : 0;
  readings.push_back({"batches", "", static_cast<double>(batches)});
  readings = readings + engine.finish();
  require(test::stored_likes(postgres) == likes_in_turn(likes), "every row to hold its likes");
  require(postgres.value(fmt::format("SELECT count(*) FROM tags WHERE uses = {}",
                                     to_engine ? batches : 0)) == std::to_string(tags_per_batch),
          "every tag to hold a step of each batch");
  return readings;
}

void run_http_latency(Bench& bench) {
  const std::string alone = "likes alone";
  const std::string disturbed = "likes beside batches";
  test::PostgresServer postgres;
  const auto beside = [&](const std::string& name, OtherClient other) {
    return Subject{name, [&, other] { return latency_of_likes(bench, postgres, other); }};
  };
  bench.alternate({beside(alone, OtherClient::none), beside(disturbed, OtherClient::posts_batches),
                   beside("likes beside a bare upload", OtherClient::uploads),
                   beside("likes beside bare transactions", OtherClient::transactions),
                   beside("likes beside bare parts", OtherClient::parts)});
  bench.compare({"p99 latency of likes while another client posts 16 MiB batches", "p99 latency",
                 disturbed, alone, Better::lower, 3});
}

const Registration http_latency_scenario{
    {"http-latency", "likes over HTTP, alone and while another client posts 16 MiB batches",
     run_http_latency}};

}  // namespace

}  // namespace ticktally::bench
