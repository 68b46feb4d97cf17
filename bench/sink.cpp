#include "bench/sink.hpp"

#include <pthread.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "tests/support/require.hpp"
#include "tests/support/utc.hpp"

namespace ticktally::bench {
namespace {

/// Tells which sockets can be read. A socket leaves it by being closed.
class Epoll {
 public:
  Epoll() = default;
  ~Epoll() { ::close(fd_); }
  Epoll(const Epoll&) = delete;
  Epoll& operator=(const Epoll&) = delete;

  void watch(int socket) const {
    epoll_event event{.events = EPOLLIN, .data = {.fd = socket}};
    ::epoll_ctl(fd_, EPOLL_CTL_ADD, socket, &event);
  }

  std::span<const epoll_event> wait() {
    const int ready = ::epoll_wait(fd_, events_.data(), static_cast<int>(events_.size()), -1);
    return {events_.data(), static_cast<std::size_t>(std::max(ready, 0))};
  }

 private:
  int fd_ = ::epoll_create1(EPOLL_CLOEXEC);
  std::array<epoll_event, 64> events_{};
};

}  // namespace

struct Sink::Session {
  test::Socket socket;
  Protocol protocol;
  std::string input;
  std::string replies;
  bool over = false;
};

Sink::Sink(Protocol protocol, std::string greeting, std::function<void()> commit)
    : protocol_(std::move(protocol)), greeting_(std::move(greeting)), commit_(std::move(commit)) {
  test::require(static_cast<bool>(listener_), "the sink to listen");
  thread_ = std::jthread{[this] { serve(); }};
}

Sink::~Sink() {
  listener_.shut_down();
}

CpuClock Sink::cpu() {
  clockid_t clock{};
  test::require(::pthread_getcpuclockid(thread_.native_handle(), &clock) == 0, "the sink to run");
  return cpu_of("sink", clock);
}

int Sink::count() const {
  const std::scoped_lock lock{mutex_};
  return static_cast<int>(arrivals_.size());
}

std::vector<Arrival> Sink::arrivals() const {
  const std::scoped_lock lock{mutex_};
  return arrivals_;
}

Readings Sink::traffic() const {
  const std::scoped_lock lock{mutex_};
  return {
      {"connections", "", static_cast<double>(most_connections_)},
      {"message size", "B", static_cast<double>(bytes_) / static_cast<double>(arrivals_.size())}};
}

std::size_t Sink::bytes() const {
  const std::scoped_lock lock{mutex_};
  return bytes_;
}

void Sink::serve() {
  Epoll epoll;
  epoll.watch(listener_.fd());
  std::map<int, Session> sessions;
  const auto answer = [&](int fd) {
    auto& session = sessions.at(fd);
    if (!session.socket.send(std::exchange(session.replies, {})) || session.over) {
      sessions.erase(fd);
    }
  };
  while (true) {
    std::vector<int> unanswered;
    for (const auto& event : epoll.wait()) {
      if (const int ready = event.data.fd; ready != listener_.fd()) {
        read(sessions.at(ready));
        commit_ ? unanswered.push_back(ready) : answer(ready);
        continue;
      }
      auto socket = listener_.accept();
      if (!socket) {
        return;
      }
      const int fd = socket.fd();
      epoll.watch(fd);
      socket.send(greeting_);
      sessions.emplace(fd, Session{std::move(socket), protocol_});
      most_connections_ = std::max(most_connections_.load(), sessions.size());
    }
    if (commit_) {
      commit_();
      std::ranges::for_each(unanswered, answer);
    }
  }
}

void Sink::read(Session& session) {
  const auto received = session.socket.receive();
  session.input += received;
  std::string_view rest = session.input;
  session.over = received.empty();
  while (const auto exchange = session.protocol(rest)) {
    if (!exchange->id.empty()) {
      record(*exchange);
    }
    session.replies += exchange->reply;
    session.over |= exchange->ends_connection;
    rest.remove_prefix(exchange->length);
  }
  session.input.erase(0, session.input.size() - rest.size());
}

void Sink::record(const Exchange& delivery) {
  const std::scoped_lock lock{mutex_};
  arrivals_.push_back({delivery.id, test::now_ms()});
  bytes_ += delivery.length;
}

}  // namespace ticktally::bench
