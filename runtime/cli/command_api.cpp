#include "runtime/cli/command_api.hpp"

#include <curl/curl.h>
#include <fmt/core.h>

#include <memory>
#include <nlohmann/json.hpp>

#include <ticktally/error.hpp>

#include "runtime/cli/terminal.hpp"

namespace ticktally::cli {
namespace {

constexpr int items_per_page = 500;

Fault fault_of_status(int status) {
  switch (status) {
    case 400:
      return Fault::invalid;
    case 404:
      return Fault::not_found;
    case 409:
      return Fault::conflict;
    case 413:
      return Fault::too_large;
    default:
      return Fault::unavailable;
  }
}

}  // namespace

Json CommandApi::call(std::string method, std::string target, std::string body) {
  const auto text = call_for_text(std::move(method), std::move(target), std::move(body));
  // Not `parse_json`: an answer wraps data that may itself be as deep as the limit.
  return text.empty() ? Json{} : Json::parse(text);
}

std::string CommandApi::call_for_text(std::string method, std::string target, std::string body) {
  auto response = send({std::move(method), std::move(target), {}, std::move(body)});
  if (response.status >= 400) {
    throw Error{fault_of_status(response.status),
                printable(Json::parse(response.body).at("detail").get<std::string>())};
  }
  return std::move(response.body);
}

bool CommandApi::walk(const Listing& listing, const std::function<bool(const Json&)>& visit) {
  auto target = fmt::format("{}?limit={}", listing.path, items_per_page);
  for (const auto& [name, value] : listing.filter) {
    target += value.empty() ? "" : fmt::format("&{}={}", name, escaped(value));
  }
  for (auto page = call("GET", target);;) {
    for (const auto& item : page.at(listing.member)) {
      if (!visit(item)) {
        return false;
      }
    }
    if (page.at("next").is_null()) {
      return true;
    }
    page = call("GET", target + "&cursor=" + escaped(page.at("next").get<std::string>()));
  }
}

Json CommandApi::first(const Listing& listing, std::size_t limit) {
  auto items = Json::array();
  const bool all = walk(listing, [&](const Json& item) {
    if (items.size() == limit) {
      return false;
    }
    items.push_back(item);
    return true;
  });
  return {{listing.member, std::move(items)}, {"more", !all}};
}

std::string escaped(std::string_view text) {
  if (text.empty()) {
    throw Error{Fault::invalid, "a name or id cannot be empty"};
  }
  const std::unique_ptr<char, decltype(&curl_free)> encoded{
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free};
  return encoded.get();
}

}  // namespace ticktally::cli
