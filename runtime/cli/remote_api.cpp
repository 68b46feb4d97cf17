#include "runtime/cli/remote_api.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "adapters/curl/easy.hpp"
#include "core/text/endpoint.hpp"

namespace ticktally::cli {
namespace {

/// Longer than an engine waits for Redis, so that its word on an outage gets through.
constexpr long read_timeout_s = 20;
/// A retry of all dead letters, or the run of a source, can take minutes.
constexpr long change_timeout_s = 600;

std::size_t append_to_answer(char* bytes, std::size_t /*one*/, std::size_t size, void* answer) {
  static_cast<std::string*>(answer)->append(bytes, size);
  return size;
}

/// Whether an engine could have given this answer, and not some other server.
bool is_engines(const http::Response& response) {
  if (response.status == 204) {
    return true;
  }
  const auto body = Json::parse(response.body, nullptr, /*allow_exceptions=*/false);
  return body.is_object() && (response.status == 200 ||
                              (response.status >= 400 && body.value("detail", Json{}).is_string()));
}

}  // namespace

http::Response RemoteApi::send(http::Request request) {
  const bool reads = request.method == "GET";
  http::Response response;
  const auto headers =
      curl::list_of({"Content-Type: application/json", "Ticktally-Operator: command"});
  curl::Easy easy{url_ + request.target, "http,https", {}};
  easy.set(CURLOPT_CONNECTTIMEOUT, read_timeout_s);
  easy.set(CURLOPT_TIMEOUT, reads ? read_timeout_s : change_timeout_s);
  easy.set(CURLOPT_PATH_AS_IS, 1L);  // An id may be `..`.
  easy.set(CURLOPT_HTTPHEADER, headers.get());
  if (!reads) {
    easy.set(CURLOPT_POSTFIELDS, request.body.c_str());
  }
  easy.set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
  easy.hook(CURLOPT_WRITEFUNCTION, append_to_answer, CURLOPT_WRITEDATA, &response.body);
  if (!token_.empty()) {
    easy.set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    easy.set(CURLOPT_XOAUTH2_BEARER, token_.c_str());
  }
  if (!easy.perform()) {
    const bool may_happen = !reads && easy.get<long>(CURLINFO_REQUEST_SIZE) > 0;
    throw Error{Fault::unavailable,
                fmt::format("no engine answers at {}: {}{}", name_, easy.error(),
                            may_happen ? "; the change may still happen" : "")};
  }
  response.status = static_cast<int>(easy.get<long>(CURLINFO_RESPONSE_CODE));
  if (response.status == 401 || !is_engines(response)) {
    throw Error{Fault::unavailable,
                fmt::format("{} answered {} to {}{}", name_, response.status,
                            request.target.substr(0, request.target.find('?')),
                            response.status == 401 ? ": check http.token, or --token" : "")};
  }
  return response;
}

EngineOption::EngineOption(CLI::App& command, TokenFor use) {
  auto* url =
      command.add_option("--url", given_->url, "Ask the engine at this address, and read no file");
  auto* token = command.add_option("--token", given_->token, "The engine's token");
  if (use == TokenFor::any_engine) {
    token->envname("TICKTALLY_TOKEN");
  } else {
    token->needs(url)->description("The engine's token; also $TICKTALLY_TOKEN");
  }
}

std::optional<RemoteApi> EngineOption::at_url() const {
  const auto& url = given_->url;
  if (url.empty()) {
    return std::nullopt;
  }
  const auto scheme = curl::url_part(url, CURLUPART_SCHEME);
  if ((scheme != "http" && scheme != "https") || url.find_first_of("?#") != std::string::npos) {
    throw Error{Fault::invalid, "--url: expected an address such as http://127.0.0.1:8080"};
  }
  const char* variable = std::getenv("TICKTALLY_TOKEN");
  return RemoteApi{url.substr(0, url.find_last_not_of('/') + 1),
                   fmt::format("{}:{}", curl::url_part(url, CURLUPART_HOST),
                               curl::url_part(url, CURLUPART_PORT, CURLU_DEFAULT_PORT)),
                   given_->token.value_or(variable != nullptr ? variable : "")};
}

RemoteApi EngineOption::of_file(const HttpConfig& http, TokenScope scope) const {
  if (http.listen.empty()) {
    throw Error{Fault::unavailable, "no engine can be asked, since http.listen is empty"};
  }
  const auto fitting =
      std::ranges::find_if(http.tokens, [&](const ApiToken& one) { return allows(one, scope); });
  const auto& token =
      http.token.empty() && fitting != http.tokens.end() ? fitting->token : http.token;
  return {"http://" + parse_endpoint(http.listen).text(), http.listen,
          given_->token.value_or(token)};
}

}  // namespace ticktally::cli
