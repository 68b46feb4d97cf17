#include "tests/demo/traffic.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "tests/support/reference_jobs.hpp"

namespace ticktally::test {
namespace {

using namespace std::chrono_literals;

constexpr int rows = 200;
/// The addresses are used in turn, so the yearly timers do not pile up.
constexpr int mailboxes = 600;
constexpr std::array teams{"support", "sales", "billing", "design", "legal", "research"};

}  // namespace

void Traffic::configure(nlohmann::json& config) {
  add_cart_job(config);
  config["timers"]["cart"]["stream"]["max_length"] = 1000;
}

Traffic::Traffic(EngineProcess& engine, RedisServer& redis, PostgresServer& postgres,
                 SmtpServer& smtp)
    : engine_{engine}, redis_port_{redis.port()}, smtp_{smtp} {
  postgres.query(fmt::format(
      "INSERT INTO v5_like_num (id) SELECT generate_series(1, {}) ON CONFLICT DO NOTHING", rows));
  for (auto wait = 1s; wait <= 60s; ++wait) {
    set_birthday(wait);
  }
}

void Traffic::step() {
  elapsed_ += pace;
  // Visitors come in waves.
  const auto wave = 1 + std::sin(std::chrono::duration<double>{elapsed_} / 12s);
  for (int visitor = between(0, 1 + static_cast<int>(2 * wave)); visitor > 0; --visitor) {
    leave_cart();
    like();
  }
  if (every(1s)) {
    set_birthday(60s);
  }
  if (every(25s)) {
    smtp_.refuse_next("451 4.3.0 Try again later");
  }
  // Only this attempt is refused, so a retry from the console delivers the mail.
  if (every(120s, 20s)) {
    smtp_.refuse_next("552 5.2.2 Mailbox is full");
  }
  if (every(120s, 80s)) {
    call({"HINCRBY", likes_hash, fmt::format("user_{}", between(9000, 9999)), "1"});
  }
}

void Traffic::call(const RedisCommand& command) {
  try {
    (redis_ ? *redis_ : redis_.emplace(redis_port_)).call(command);
  } catch (const std::exception&) {
    redis_.reset();  // A connection that has timed out or was cut fails for good.
    throw;
  }
}

bool Traffic::every(std::chrono::seconds period, std::chrono::seconds offset) const {
  return elapsed_ % period == offset;
}

int Traffic::between(int least, int most) {
  return std::uniform_int_distribution{least, most}(random_);
}

void Traffic::set_birthday(std::chrono::milliseconds wait) {
  const std::size_t mailbox = birthdays_++ % mailboxes;
  const auto* team = teams.at(mailbox % teams.size());
  const auto address = fmt::format("{}-{}@example.com", team, mailbox / teams.size() + 1);
  const nlohmann::json data{{"name", fmt::format("{} team", team)}};
  call({"SET", birthday_key(address), data.dump(), "PX", std::to_string(wait.count())});
}

void Traffic::leave_cart() {
  const nlohmann::json data{{"items", between(1, 6)}};
  call({"SET", cart_key(std::to_string(++carts_)), data.dump(), "PX",
        std::to_string(between(1'000, 15'000))});
}

// Row 1 is left to the like button.
void Traffic::like() {
  call({"HINCRBY", likes_hash, fmt::format("user_{}", between(2, rows)), "1"});
  engine_.post(fmt::format("/v1/counters/likes/{}", between(2, rows)));
}

}  // namespace ticktally::test
