#include "adapters/redis/client/client.hpp"

#include <algorithm>
#include <utility>

#include "core/async/scope.hpp"
#include "core/async/signal.hpp"
#include "core/async/timeout.hpp"

namespace ticktally::redis {
namespace {

Error answered(const Reply& reply) {
  return {Fault::unavailable, "Redis answered: " + std::string{reply.text()}};
}

async::Task<Replies> replies_by(async::Future<Replies> sent, async::Instant deadline,
                                Endpoint server) {
  const auto left = std::chrono::ceil<Duration>(deadline - async::real_clock().now());
  auto replies = co_await async::timeout(async::awaited(std::move(sent)), left);
  if (!replies) {
    throw Error{Fault::unavailable, "Redis at " + server.text() + ": no answer for 2 s"};
  }
  co_return std::move(*replies);
}

void throw_errors(const Replies& replies) {
  for (const auto& reply : replies) {
    if (reply.failed()) {
      throw answered(reply);
    }
  }
}

std::vector<Command> only(Command command) {
  std::vector<Command> commands;
  commands.push_back(std::move(command));
  return commands;
}

}  // namespace

Client::Client(const async::IoThread& io, const RedisConfig& config, Command greeting,
               const Log& log)
    : io_(io),
      greeting_(std::make_shared<const Command>(std::move(greeting))),
      log_(log),
      outage_(log, "Redis"),
      servers_(io, config) {}

void Client::reconfigure(const RedisConfig& config, Command greeting) {
  servers_.set_login(parse_redis_url(config.url));
  greeting_ = std::make_shared<const Command>(std::move(greeting));
  greeted_ = false;
}

async::Task<Reply> Client::call(Command command) {
  auto replies = co_await call_all(only(std::move(command)));
  co_return std::move(replies.front());
}

async::Task<Replies> Client::call_all(std::vector<Command> commands) {
  auto replies = co_await try_all(std::move(commands));
  try {
    throw_errors(replies);
  } catch (const Error& error) {
    log_.recurring(error.what());
    throw;
  }
  co_return replies;
}

struct Client::Attempt {
  Command command;
  Endpoint server;
  /// After an ASK redirect: the key is already on `server`, but its slot is still migrating.
  bool asking = false;
  bool missed_script = false;
  /// Once the attempt has ended, it has one of these.
  std::optional<Reply> reply;
  std::optional<Error> failure;
};

async::Task<Replies> Client::try_all(std::vector<Command> commands) {
  auto attempts = co_await run(std::move(commands), false);
  Replies replies;
  replies.reserve(attempts.size());
  for (auto& attempt : attempts) {
    if (attempt.failure) {
      throw Error{*attempt.failure};
    }
    replies.push_back(std::move(*attempt.reply));
  }
  co_return replies;
}

async::Task<std::vector<std::optional<Reply>>> Client::try_each(std::vector<Command> commands) {
  const auto servers = co_await topology();
  auto attempts = co_await run(std::move(commands), servers->cluster());
  std::vector<std::optional<Reply>> replies;
  replies.reserve(attempts.size());
  for (auto& attempt : attempts) {
    if (attempt.failure && !servers->cluster()) {
      throw Error{*attempt.failure};
    }
    replies.push_back(std::move(attempt.reply));
  }
  co_return replies;
}

async::Task<Client::Attempts> Client::run(std::vector<Command> commands, bool impatient) {
  if (commands.empty()) {
    co_return Attempts{};
  }
  if (!greeted_ && needs_greeting(commands)) {
    co_await greet();
  }
  auto attempts = co_await exchange(std::move(commands), impatient);
  note_health(attempts);
  co_return attempts;
}

bool Client::needs_greeting(const std::vector<Command>& commands) const {
  const auto topology = servers_.known();
  if (!topology || !topology->cluster()) {
    return true;
  }
  const auto& greeter = topology->master_of(greeting_.load()->key());
  const std::scoped_lock lock{mutex_};
  return !greeting_answer_ || std::ranges::find(failing_, greeter) == failing_.end() ||
         std::ranges::all_of(commands, [&](const Command& command) {
           return command.master().value_or(topology->master_of(command.key())) == greeter;
         });
}

async::Task<> Client::greet() {
  const auto greeting = greeting_.load();
  const auto attempts = co_await exchange(only(*greeting), false);
  const auto& [command, server, asking, missed_script, reply, failure] = attempts.front();
  if (failure || reply->failed()) {
    const auto reason = failure ? failure->what() : "Redis answered: " + std::string{reply->text()};
    lost(reason, failure ? server : Endpoint{});
    throw Error{Fault::unavailable, reason};
  }
  const std::scoped_lock lock{mutex_};
  const auto before = std::exchange(greeting_answer_, reply->text()).value_or("");
  emptied += !before.empty() && before != reply->text() ? 1 : 0;
  greeted_ = greeting == greeting_.load();
}

std::string Client::greeting_answer() const {
  const std::scoped_lock lock{mutex_};
  return greeting_answer_.value_or("");
}

bool Client::spans_slots() const {
  const auto topology = servers_.known();
  return topology && !topology->cluster() && !refuses_cross_slot_;
}

void Client::lost(std::string_view reason, const Endpoint& server) {
  const auto topology = servers_.known();
  const bool one_of_many = topology && topology->cluster() && !server.host.empty();
  if (!one_of_many || server == topology->master_of(greeting_.load()->key())) {
    greeted_ = false;
  }
  servers_.doubt();
  const std::scoped_lock lock{mutex_};
  if (one_of_many && std::ranges::find(failing_, server) == failing_.end()) {
    failing_.push_back(server);
  }
  has_outage_ = true;
  outage_.failed(reason);
}

void Client::note_health(const Attempts& attempts) {
  const auto failed = std::ranges::find_if(attempts, [](auto& one) { return !one.reply; });
  if (failed != attempts.end()) {
    return lost(failed->failure->what(), failed->server);
  }
  if (has_outage_) {
    const auto masters = servers_.masters();
    const std::scoped_lock lock{mutex_};
    std::erase_if(failing_, [&](const Endpoint& server) {
      return std::ranges::find(masters, server) == masters.end() ||
             std::ranges::find(attempts, server, &Attempt::server) != attempts.end();
    });
    if (failing_.empty()) {
      has_outage_ = false;
      outage_.worked();
    }
  }
}

async::Task<std::shared_ptr<const Topology>> Client::topology() {
  try {
    co_return co_await servers_.topology();
  } catch (const Error& error) {
    lost(error.what());
    throw;
  }
}

// A command is repeated only after an error which says that it did not run.
async::Task<Client::Attempts> Client::exchange(std::vector<Command> commands, bool impatient) {
  constexpr int prompt_rounds = 3;
  constexpr Duration pause{20};
  constexpr int most_rounds = 50;
  Attempts attempts;
  attempts.reserve(commands.size());
  for (auto& command : commands) {
    attempts.push_back({std::move(command)});
  }
  for (int round = 1;; ++round) {
    co_await send_round(attempts, impatient);
    bool done = true;
    for (auto& attempt : attempts) {
      if (attempt.reply && attempt.reply->failed() && must_repeat(attempt)) {
        if (round == most_rounds) {
          attempt.failure = answered(*attempt.reply);
        }
        attempt.reply.reset();
        done &= attempt.failure.has_value();
      }
    }
    if (done) {
      co_return attempts;
    }
    if (round >= prompt_rounds) {
      co_await async::sleep(pause);
    }
  }
}

async::Task<> Client::send_round(Attempts& attempts, bool impatient) {
  struct Pipeline {
    Endpoint server;
    std::string wire;
    /// For each reply, the attempt that it answers; null for the reply to ASKING.
    std::vector<Attempt*> attempts;
    std::shared_ptr<Connection> connection;
  };
  const auto topology = co_await this->topology();
  std::vector<Pipeline> pipelines;
  for (auto& attempt : attempts) {
    if (attempt.reply || attempt.failure) {
      continue;
    }
    const auto& command = attempt.command;
    if (!attempt.asking) {
      attempt.server = command.master() ? *command.master() : topology->master_of(command.key());
    }
    auto pipeline = std::find_if(pipelines.begin(), pipelines.end(),
                                 [&](const auto& one) { return one.server == attempt.server; });
    if (pipeline == pipelines.end()) {
      pipeline =
          pipelines.insert(pipeline, {attempt.server, {}, {}, servers_.connection(attempt.server)});
    }
    if (attempt.asking) {
      Command{"ASKING"}.write_to(pipeline->wire);
      pipeline->attempts.push_back(nullptr);
    }
    command.write_to(pipeline->wire);
    pipeline->attempts.push_back(&attempt);
  }
  std::vector<async::Future<Replies>> sent;
  for (auto& pipeline : pipelines) {
    const auto wire = std::exchange(pipeline.wire, {});
    sent.push_back(pipeline.connection->send(wire, pipeline.attempts.size()));
  }
  const auto deadline = async::real_clock().now() + std::chrono::seconds{2};
  for (std::size_t i = 0; i < sent.size(); ++i) {
    Replies replies;
    std::optional<Error> failure;
    try {
      if (impatient) {
        replies = co_await replies_by(std::move(sent[i]), deadline, pipelines[i].server);
      } else {
        replies = co_await sent[i];
      }
    } catch (const Error& error) {
      failure = error;
    }
    for (std::size_t j = 0; j < pipelines[i].attempts.size(); ++j) {
      if (auto* attempt = pipelines[i].attempts[j]; attempt != nullptr && failure) {
        attempt->failure = failure;
      } else if (attempt != nullptr) {
        attempt->reply = std::move(replies[j]);
      }
    }
  }
}

// After a start or a failover, thousands of commands can miss one script at once. The first brings
// its text to the server, and the others try the digest once more.
bool Client::is_first_to_miss(const Attempt& attempt) {
  constexpr std::chrono::seconds at_once{1};
  const auto now = async::real_clock().now();
  const std::scoped_lock lock{mutex_};
  std::erase_if(spelt_out_, [&](const auto& sent) { return now - sent.second >= at_once; });
  return spelt_out_.try_emplace({attempt.command.script(), attempt.server.text()}, now).second;
}

bool Client::must_repeat(Attempt& attempt) {
  const auto text = attempt.reply->text();
  const auto code = text.substr(0, text.find(' '));
  if (code == "NOSCRIPT") {
    if (std::exchange(attempt.missed_script, true) || is_first_to_miss(attempt)) {
      attempt.command.spell_out();
    }
    return true;
  }
  if (code == "READONLY" || code == "MASTERDOWN" || code == "CLUSTERDOWN" || code == "LOADING") {
    demotions += code == "READONLY" ? 1 : 0;
    servers_.forget(attempt.server);  // Its name may lead to the new master by now.
    attempt.failure = answered(*attempt.reply);
    return true;
  }
  if (text.find("CROSSSLOT") != std::string_view::npos) {
    refuses_cross_slot_ = true;
  }
  attempt.asking = code == "ASK";
  if (attempt.asking) {
    attempt.server = parse_node_address(text.substr(text.rfind(' ') + 1), attempt.server);
  }
  // Subscriptions follow the topology, so it must hold every server that a key is read from.
  const auto masters = code == "ASK" ? servers_.masters() : std::vector<Endpoint>{};
  if (code == "MOVED" || (code == "ASK" && std::find(masters.begin(), masters.end(),
                                                     attempt.server) == masters.end())) {
    servers_.doubt();
  }
  return code == "MOVED" || code == "ASK" || code == "TRYAGAIN";
}

}  // namespace ticktally::redis
