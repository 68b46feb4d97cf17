#include <curl/curl.h>
#include <fmt/core.h>

#include <memory>

#include "bench/bare/bare.hpp"
#include "bench/http_message.hpp"
#include "bench/webhook_sink.hpp"
#include "tests/support/utc.hpp"

namespace ticktally::bench {
namespace {

std::size_t discard_reply(char* /*bytes*/, std::size_t size, std::size_t count, void* /*data*/) {
  return size * count;
}

/// Posts one body again and again, over connections that it keeps.
class BarePoster {
 public:
  BarePoster(const WebhookSink& sink, int at_once) {
    for (int i = 0; i < at_once; ++i) {
      auto* handle = handles_.emplace_back(curl_easy_init(), curl_easy_cleanup).get();
      curl_easy_setopt(handle, CURLOPT_URL, sink.url().c_str());
      curl_easy_setopt(handle, CURLOPT_PROXY, "");
      curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
      curl_easy_setopt(handle, CURLOPT_POSTFIELDS, body_.c_str());
      curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, discard_reply);
    }
    curl_multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS, static_cast<long>(at_once));
  }

  /// Returns when all have been answered.
  void post(int count) {
    int started = 0;
    for (; started < count && started < std::ssize(handles_); ++started) {
      curl_multi_add_handle(multi_.get(), handles_[started].get());
    }
    for (int ended = 0, left = 0; ended < count;) {
      curl_multi_poll(multi_.get(), nullptr, 0, 1000, nullptr);
      curl_multi_perform(multi_.get(), &left);
      for (; const auto* message = curl_multi_info_read(multi_.get(), &left); ++ended) {
        auto* handle = message->easy_handle;
        curl_multi_remove_handle(multi_.get(), handle);
        if (started++ < count) {
          curl_multi_add_handle(multi_.get(), handle);
        }
      }
    }
  }

 private:
  std::string body_ = fmt::format(
      R"({{"attempt":1,"data":{},"due":"{}","event":"{:032}","id":"desk0@example.com","rule":"birthday"}})",
      timer_data, test::utc_text(test::now_ms()), 0);
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{curl_multi_init(),
                                                               curl_multi_cleanup};
  std::vector<std::unique_ptr<CURL, decltype(&curl_easy_cleanup)>> handles_;
};

}  // namespace

Readings bare_webhooks(Bench& bench, int at_once) {
  const int count = bench.settings.webhooks;
  WebhookSink sink;
  BarePoster poster{sink, at_once};
  const Meter meter{bench.redis, {cpu_of("client", CLOCK_THREAD_CPUTIME_ID), sink.cpu()}};
  poster.post(count);
  auto readings = meter.throughput(count);
  require(sink.count() == count, "the receiver to have every post");
  return readings;
}

Readings bare_webhook_burst(Bench& bench, int at_once) {
  const int count = bench.settings.webhooks;
  WebhookSink sink;
  BarePoster poster{sink, at_once};
  auto readings = bare_consumed_burst(bench, count, [&](int events) { poster.post(events); });
  require(sink.count() == count, "the receiver to have every post");
  return readings;
}

Readings bare_timer_server(Bench& bench, const Requests& requests) {
  auto redis = bench.redis.client();
  const auto due = std::to_string(test::now_ms());
  std::vector<test::RedisCommand> writes{{"HSET", "timers"}, {"ZADD", "due"}};
  const auto read_put = [&](std::string_view input) -> std::optional<Exchange> {
    const auto request = read_http_message(input);
    if (!request) {
      return std::nullopt;
    }
    const std::string id{labelled(request->head.substr(0, request->head.find(" HTTP/")), "/", ' ')};
    writes[0].insert(writes[0].end(), {id, std::string{request->body}});
    writes[1].insert(writes[1].end(), {due, id});
    return Exchange{request->length, "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}"};
  };
  const auto store = [&] {
    if (writes[0].size() > 2) {
      redis.pipeline(writes);
      writes[0].resize(2);
      writes[1].resize(2);
    }
  };
  Sink server{read_put, "", store};
  auto to_server = requests;
  to_server.port = server.port();
  auto readings = send_by_wrk(bench.redis, to_server, {server.cpu()});
  require(bench.redis.call({"ZCARD", "due"}).integer == requests.ids, "every timer to be stored");
  return readings;
}

}  // namespace ticktally::bench
