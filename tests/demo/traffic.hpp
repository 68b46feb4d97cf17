#pragma once

#include <chrono>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <random>

#include "tests/support/engine_process.hpp"
#include "tests/support/postgres_server.hpp"
#include "tests/support/redis_server.hpp"
#include "tests/support/smtp_server.hpp"

namespace ticktally::test {

/// A small shop's day, so that the console has something to show: birthdays, abandoned carts and
/// likes, and now and then a mail that is refused or a like that has no row.
class Traffic {
 public:
  /// How long to wait between steps.
  static constexpr std::chrono::milliseconds pace{100};

  /// Adds what it needs to a configuration that has the birthday job and the likes job.
  static void configure(nlohmann::json& config);

  Traffic(EngineProcess& engine, RedisServer& redis, PostgresServer& postgres, SmtpServer& smtp);

  /// Throws if a server is away. A later step tries again.
  void step();

 private:
  void call(const RedisCommand& command);
  bool every(std::chrono::seconds period, std::chrono::seconds offset = {}) const;
  int between(int least, int most);
  void set_birthday(std::chrono::milliseconds wait);
  void leave_cart();
  void like();

  EngineProcess& engine_;
  int redis_port_;
  std::optional<RedisClient> redis_;
  SmtpServer& smtp_;
  std::mt19937 random_{std::random_device{}()};
  std::chrono::milliseconds elapsed_{0};
  int birthdays_ = 0;
  int carts_ = 0;
};

}  // namespace ticktally::test
