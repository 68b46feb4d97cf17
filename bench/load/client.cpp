#include "bench/load/client.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <thread>

#include <ticktally/error.hpp>

namespace ticktally::load {
namespace {

curl::List headers_for(const Target& target) {
  // The empty Expect keeps libcurl from asking leave to send a large body.
  std::vector<std::string> headers{"Content-Type: application/json", "Expect:"};
  if (!target.token.empty()) {
    headers.push_back("Authorization: Bearer " + target.token);
  }
  return curl::list_of(headers);
}

}  // namespace

std::string Answer::reason() const {
  if (status == 0) {
    return "no answer from the engine: " + body;
  }
  if (status == 401) {
    return "the engine refused the token: set TICKTALLY_TOKEN to one with the scope admin";
  }
  const auto problem = Json::parse(body, nullptr, false);
  auto detail = problem.contains("detail") && problem["detail"].is_string()
                    ? problem["detail"].get<std::string>()
                    : "it is a proxy's, or --url is not that of an engine";
  std::erase_if(detail, [](unsigned char byte) { return byte < ' '; });
  return fmt::format("the answer was {}: {}", status, detail);
}

Client::Client(const Target& target)
    : url_(target.url), headers_(headers_for(target)), easy_(url_, "http,https", {}) {
  easy_.trust(target.ca_file);
  easy_.set(CURLOPT_HTTPHEADER, headers_.get());
  easy_.set(CURLOPT_CONNECTTIMEOUT, 5L);
  easy_.set(CURLOPT_TIMEOUT, 30L);
  easy_.set(CURLOPT_NOPROGRESS, 1L);
  easy_.hook(CURLOPT_PREREQFUNCTION, on_request, CURLOPT_PREREQDATA, this);
  easy_.hook(CURLOPT_WRITEFUNCTION, on_reply, CURLOPT_WRITEDATA, this);
}

Answer Client::send(const Request& request) {
  easy_.set(CURLOPT_URL, (url_ + request.path).c_str());
  easy_.set(CURLOPT_CUSTOMREQUEST, request.method);
  if (request.body.empty()) {
    easy_.set(CURLOPT_HTTPGET, 1L);
  } else {
    easy_.set(CURLOPT_POSTFIELDS, request.body.c_str());
  }
  reply_.clear();
  tries_ = 0;
  if (!easy_.perform()) {
    return {0, tries_ > 1 ? "the connection was lost" : easy_.error()};
  }
  return {easy_.get<long>(CURLINFO_RESPONSE_CODE), reply_};
}

Answer Client::insist(const Request& request) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds{3};
  auto answer = send(request);
  while (answer.passing() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds{200});
    answer = send(request);
  }
  if (!answer.ok() && answer.status != 404) {
    throw Error{answer.passing() ? Fault::unavailable : Fault::invalid, answer.reason()};
  }
  return answer;
}

Json Client::get(const std::string& path) {
  const auto answer = insist({.path = path});
  if (!answer.ok()) {
    throw Error{Fault::invalid, answer.reason()};
  }
  auto body = Json::parse(answer.body, nullptr, false);
  if (!body.is_object()) {
    throw Error{Fault::invalid, "the answer is no JSON object: is --url that of an engine?"};
  }
  return body;
}

// When a kept connection dies, libcurl sends the request again, which could count a like twice.
int Client::on_request(void* data, char* /*peer*/, char* /*local*/, int /*peer_port*/,
                       int /*local_port*/) {
  return ++static_cast<Client*>(data)->tries_ == 1 ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
}

std::size_t Client::on_reply(char* bytes, std::size_t size, std::size_t count, void* data) {
  constexpr std::size_t most_bytes = std::size_t{16} << 20;
  auto& reply = static_cast<Client*>(data)->reply_;
  reply.append(bytes, size * count);
  return reply.size() <= most_bytes ? size * count : 0;
}

}  // namespace ticktally::load
