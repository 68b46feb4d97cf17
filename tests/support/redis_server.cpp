#include "tests/support/redis_server.hpp"

#include <cstdlib>

namespace ticktally::test {
namespace {

bool is_loading(const std::runtime_error& error) {
  return std::string_view{error.what()}.find("LOADING") != std::string_view::npos;
}

/// Any other answer will do: a server with a password refuses the PING.
bool loading(RedisClient& client) {
  try {
    client.call({"PING"});
    return false;
  } catch (const std::runtime_error& error) {
    return is_loading(error);
  }
}

}  // namespace

std::string redis_program() {
  const char* chosen = std::getenv("TICKTALLY_REDIS_SERVER");
  return chosen != nullptr ? chosen : "redis-server";
}

RedisServer::RedisServer(std::vector<std::string> arguments) : arguments_{std::move(arguments)} {
  start();
}

void RedisServer::start(const std::vector<std::string>& extra) {
  Command command{
      .argv = {redis_program(), "--bind", "127.0.0.1", "--port", std::to_string(port_), "--dir",
               folder_.path(), "--save", "", "--repl-diskless-sync-delay", "0"},
      .log = folder_.path() / "log"};
  command.argv.insert(command.argv.end(), arguments_.begin(), arguments_.end());
  command.argv.insert(command.argv.end(), extra.begin(), extra.end());
  process_.emplace(command).wait_until_listening(port_);
  auto probe = client();
  wait_for("Redis to load its data", [&] { return !loading(probe); });
}

void RedisServer::stop() {
  client_.reset();
  process().stop();
}

void RedisServer::kill() {
  client_.reset();
  process().stop(SIGKILL);
}

void RedisServer::restart(const std::vector<std::string>& extra) {
  stop();
  start(extra);
}

std::string RedisServer::url() const {
  return "redis://127.0.0.1:" + std::to_string(port_) + "/0";
}

RedisReply RedisServer::call(const RedisCommand& command) {
  if (!client_) {
    client_.emplace(port_);
  }
  try {
    return client_->call(command);
  } catch (const RedisRefusal& refusal) {
    if (!is_loading(refusal)) {
      throw;
    }
  }
  // A replica refuses most commands while it loads its master's data.
  wait_for("Redis to load its data", [&] { return !loading(*client_); });
  return client_->call(command);
}

std::string RedisServer::info(const std::string& field) {
  // A new connection, because Sentinel closes the others when it changes a server's role.
  const auto all = client().call({"INFO"}).text;
  const auto label = "\n" + field + ":";
  const auto at = all.find(label);
  if (at == std::string::npos) {
    return "";
  }
  const auto start = at + label.size();
  return all.substr(start, all.find('\r', start) - start);
}

void RedisServer::wait_until_level_with(RedisServer& master) {
  const auto offset = std::stoll(master.info("master_repl_offset"));
  wait_for("a replica to catch up", [&] {
    return info("master_link_status") == "up" && std::stoll(info("master_repl_offset")) >= offset;
  });
}

}  // namespace ticktally::test
