#include "runtime/api/cors.hpp"

#include <algorithm>

namespace ticktally::api {

const std::string* allowed_origin(const http::Request& request, const HttpConfig& config) {
  const auto origin = request.header("Origin");
  const auto found =
      std::find_if(config.origins.begin(), config.origins.end(),
                   [&](const auto& entry) { return entry == origin || entry == "*"; });
  return origin.empty() || found == config.origins.end() ? nullptr : &*found;
}

bool is_preflight(const http::Request& request) {
  return request.method == "OPTIONS" && !request.header("Origin").empty();
}

http::Response preflight(const http::Request& request, const HttpConfig& config) {
  if (allowed_origin(request, config) == nullptr) {
    return http::problem(403, "this origin is not in http.origins");
  }
  http::Response response{
      204,
      {{"Access-Control-Allow-Methods", "GET, POST, PUT, DELETE"},
       {"Access-Control-Allow-Headers",
        "Authorization, Content-Type, Idempotency-Key, Ticktally-Signature, Ticktally-Operator"},
       {"Access-Control-Max-Age", "7200"}}};
  share_with_origin(response, request, config);
  return response;
}

void share_with_origin(http::Response& response, const http::Request& request,
                       const HttpConfig& config) {
  if (!config.origins.empty()) {
    response.headers.emplace_back("Vary", "Origin");
  }
  if (const auto* origin = allowed_origin(request, config)) {
    response.headers.emplace_back("Access-Control-Allow-Origin", *origin);
    response.headers.emplace_back("Access-Control-Expose-Headers", "Retry-After");
  }
}

}  // namespace ticktally::api
