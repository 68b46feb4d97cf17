#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include <ticktally/config.hpp>

#include "adapters/redis/client/command.hpp"
#include "adapters/redis/client/servers.hpp"
#include "adapters/telemetry/outage.hpp"
#include "core/async/clock.hpp"
#include "core/async/task.hpp"

namespace ticktally::redis {

/// The Redis client that all the stores of an engine share. It routes each command by its key, and
/// follows cluster redirects. Thread-safe. Every call can fail with `Fault::unavailable`, and Redis
/// may then have run the commands or not.
class Client {
 public:
  /// `greeting` is sent first, and again after each lost connection. No other command is sent until
  /// the greeting has succeeded, except to the other masters of a cluster that was greeted before.
  Client(const async::IoThread& io, const RedisConfig& config, Command greeting, const Log& log);

  /// Takes the login from `config`, and sends the new greeting before the next command.
  void reconfigure(const RedisConfig& config, Command greeting);

  /// Runs one command. Throws an error reply as an `Error`.
  async::Task<Reply> call(Command command);
  /// Runs the commands in one round trip. Throws the first error reply as an `Error`.
  async::Task<Replies> call_all(std::vector<Command> commands);
  /// Like `call_all`, but returns error replies instead of throwing them.
  async::Task<Replies> try_all(std::vector<Command> commands);

  /// Like `try_all`, but in a cluster a master that fails, or has not answered within two seconds,
  /// costs only the replies to its own commands.
  async::Task<std::vector<std::optional<Reply>>> try_each(std::vector<Command> commands);

  /// Reports a lost connection, which may be a subscription's. The client logs an outage, and looks
  /// for the masters and sends the greeting again before the next command.
  void lost(std::string_view reason, const Endpoint& server = {});

  /// Sends the greeting again before the next command.
  void greet_again() { greeted_ = false; }

  /// What Redis answered to the last greeting.
  [[nodiscard]] std::string greeting_answer() const;

  /// Whether one script may have keys of several slots. It may not in a cluster, nor behind a proxy
  /// that has once refused such a script.
  [[nodiscard]] bool spans_slots() const;

  /// How many times the answer to the greeting has changed, as it does once Redis has been emptied.
  std::atomic<std::uint64_t> emptied = 0;

  /// How many times a supposed master has turned out to be a replica.
  std::atomic<int> demotions = 0;

  [[nodiscard]] const async::IoThread& io() const { return io_; }
  [[nodiscard]] const Outage& outage() const { return outage_; }
  [[nodiscard]] Servers& servers() { return servers_; }
  /// As `Servers::topology`, with a failure logged as an outage.
  async::Task<std::shared_ptr<const Topology>> topology();

 private:
  struct Attempt;

  using Attempts = std::vector<Attempt>;

  async::Task<Attempts> run(std::vector<Command> commands, bool impatient);
  async::Task<> greet();
  [[nodiscard]] bool needs_greeting(const std::vector<Command>& commands) const;
  async::Task<Attempts> exchange(std::vector<Command> commands, bool impatient);
  async::Task<> send_round(Attempts& attempts, bool impatient);
  bool must_repeat(Attempt& attempt);
  bool is_first_to_miss(const Attempt& attempt);
  void note_health(const Attempts& attempts);

  const async::IoThread& io_;
  std::atomic<std::shared_ptr<const Command>> greeting_;
  Log log_;
  Outage outage_;
  Servers servers_;
  std::atomic<bool> greeted_ = false;
  std::atomic<bool> refuses_cross_slot_ = false;

  mutable std::mutex mutex_;
  std::optional<std::string> greeting_answer_;
  /// The masters of a cluster that have failed, and have not answered since.
  std::vector<Endpoint> failing_;
  /// When each script's text was last sent to each server.
  std::map<std::pair<const Script*, std::string>, async::Instant> spelt_out_;
  std::atomic<bool> has_outage_ = false;
};

}  // namespace ticktally::redis
