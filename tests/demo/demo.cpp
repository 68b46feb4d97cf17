// Runs both reference jobs against private servers, prints what happened, and checks it.
// With --serve it then keeps them busy, for the console and for a page with a like button.

#include <fmt/chrono.h>

#include <future>
#include <nlohmann/json.hpp>
#include <random>

#include "tests/demo/traffic.hpp"
#include "tests/support/engine_process.hpp"
#include "tests/support/page_server.hpp"
#include "tests/support/reference_jobs.hpp"
#include "tests/support/require.hpp"
#include "tests/support/smtp_server.hpp"
#include "tests/support/utc.hpp"

namespace ticktally::test {
namespace {

using Likes = std::vector<std::int64_t>;

constexpr int users = 5;
constexpr int workers = 4;
constexpr int clicks_per_worker = 10'000;

volatile std::sig_atomic_t interrupted = 0;

void catch_interrupts() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    std::signal(number, [](int) { interrupted = 1; });
  }
}

void show(const std::string& label, const std::string& value) {
  fmt::print("     {:<12}{}\n", label, value);
}

class Demo {
 public:
  void start() {
    create_likes_table(postgres_, users);
    add_birthday_job(config_, smtp_.url());
    add_likes_job(config_, postgres_.url());
    config_["engine"]["lease"] = "2s";
    engine_.configure(config_);
    engine_.start();
    show("Redis", redis_.url());
    show("PostgreSQL", postgres_.url());
    show("SMTP", smtp_.url());
    show("ticktally", engine_.url("/v1/status"));
  }

  void birthday() {
    const std::string address = "support@example.com";
    const auto key = birthday_key(address);
    fmt::print("\n1. A key expires, a mail goes out, and the key is re-armed\n\n");
    fmt::print("   A PHP application calls SET, then EXPIRE with 3 seconds:\n");
    output_of(php_application(redis_, {"birthday", address, "Support Team", "3"}));
    const auto due = expiry_of(key);
    const auto value = show_key(key);

    const auto mail = smtp_.wait_for_mails(1).front();
    fmt::print("\n   This mail arrived {} ms after the key was due:\n", mail.received_ms - due);
    show("From", mail.headers.at("from"));
    show("To", mail.headers.at("to"));
    show("Subject", mail.subject);
    show("Message-ID", mail.headers.at("message-id"));
    show("Text", mail.text.substr(0, mail.text.find('\n')));
    require(mail.recipients == std::vector{address}, "a mail to " + address);
    require(mail.received_ms >= due, "no mail before the key was due");

    wait_for("the key to be re-armed", [&] { return expiry_of(key) > due; });
    fmt::print("\n   The key is back, for the same date next year:\n");
    require(show_key(key) == value, "the key to keep its value");
    require(expiry_of(key) == a_year_after(due), "the key to expire a year later");
    wait_for("the mail to be acknowledged",
             [&] { return engine_.figure("birthday", "queued") == 0; });
  }

  void likes() {
    fmt::print("\n2. Likes in a Redis hash reach PostgreSQL exactly once\n\n");
    fmt::print("   {} PHP workers call HINCRBY {} times each; one call in ten takes a like back.\n",
               workers, clicks_per_worker);
    const auto sent = click_through_a_crash();
    const bool arrived = eventually([&] { return stored_likes(postgres_) == sent; });
    require(engine_.stop() == 0, "the engine to exit with 0 on SIGTERM");

    const auto stored = stored_likes(postgres_);
    fmt::print("\n     {:<8}{:>12}{:>16}\n", "user", "likes sent", "in the table");
    for (std::size_t row = 0; row < sent.size(); ++row) {
      fmt::print("     {:<8}{:>12}{:>16}\n", row + 1, sent[row], stored.at(row));
    }
    require(arrived && stored == sent, "the table to hold the likes that were sent");
    require(smtp_.mails().size() == 1, "one mail in all");
  }

  /// Returns on Ctrl-C.
  void serve() {
    catch_interrupts();
    const PageServer site;
    site.publish(TICKTALLY_DEMO_PAGE, engine_.url(""));
    std::random_device random;
    const auto token = fmt::format("{:08x}{:08x}{:08x}", random(), random(), random());
    config_["http"] = {{"token", token}, {"origins", {site.origin()}}};
    // Slow enough to watch a like go from pending to stored.
    config_["counters"]["likes"].update({{"public", true}, {"flush_every", "5s"}});
    Traffic::configure(config_);
    // Otherwise the console would open on a warning about the gap since the engine was stopped.
    redis_.call({"FLUSHALL"});
    engine_.configure(config_);
    engine_.start();
    Traffic traffic{engine_, redis_, postgres_, smtp_};

    fmt::print(
        "\nThe engine runs again, under a trickle of timers and likes, with a dead letter\n");
    fmt::print("now and then. Ctrl-C stops everything.\n\n");
    show("Console", engine_.url("/"));
    show("Token", token);
    show("Like button", site.origin() + "/");
    while (engine_.process().running() && interrupted == 0) {
      try {
        traffic.step();
      } catch (const std::exception&) {
        // A server may be stopped by hand, to see an outage in the console.
      }
      std::this_thread::sleep_for(Traffic::pace);
    }
    require(interrupted != 0, "the engine to run until Ctrl-C");
  }

  std::string log() const { return engine_.log(); }

 private:
  std::int64_t expiry_of(const std::string& key) {
    return redis_.call({"PEXPIRETIME", key}).integer;
  }

  /// Returns its value.
  std::string show_key(const std::string& key) {
    auto value = redis_.call({"GET", key}).text;
    show("key", key);
    show("value", value);
    show("expires", fmt::format("{:%F %T} UTC", fmt::gmtime(expiry_of(key) / 1000)));
    return value;
  }

  /// Returns what the workers say they sent.
  Likes click_through_a_crash() {
    const auto command = php_application(
        redis_, {"likes", std::to_string(users), std::to_string(clicks_per_worker)});
    std::vector<std::future<std::string>> accounts(workers);
    for (auto& account : accounts) {
      account = std::async(std::launch::async, output_of, command);
    }
    wait_for("the first flush", [&] { return stored_likes(postgres_) != Likes(users); });
    fmt::print("   After its first flush the engine gets kill -9, and is started again.\n");
    engine_.restart();

    Likes sent(users);
    for (auto& account : accounts) {
      const auto likes = nlohmann::json::parse(account.get()).get<Likes>();
      std::transform(sent.begin(), sent.end(), likes.begin(), sent.begin(), std::plus{});
    }
    return sent;
  }

  RedisServer redis_;
  PostgresServer postgres_;
  SmtpServer smtp_;
  nlohmann::json config_ = config_for(redis_);
  EngineProcess engine_;
};

}  // namespace
}  // namespace ticktally::test

int main(int argc, char** argv) {
  const bool serve = argc == 2 && std::string_view{argv[1]} == "--serve";
  if (argc > 1 && !serve) {
    std::fputs("Usage: ./dev demo [--serve]\n", stderr);
    return 2;
  }
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  std::optional<ticktally::test::Demo> demo;
  try {
    fmt::print("Starting private servers and the engine\n\n");
    demo.emplace().start();
    demo->birthday();
    demo->likes();
    fmt::print("\nOne mail, the key re-armed, and every like counted once.\n");
    if (serve) {
      demo->serve();
    }
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "\nThe demo failed: {}\n{}", error.what(), demo ? demo->log() : "");
    return 1;
  }
}
