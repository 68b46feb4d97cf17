#pragma once

#include <memory>
#include <optional>
#include <string>

#include "config/tokens.hpp"
#include "runtime/cli/command.hpp"
#include "runtime/cli/command_api.hpp"

namespace ticktally::cli {

/// The routes of a running engine.
class RemoteApi : public CommandApi {
 public:
  /// `name` is what errors call the engine. It is not the URL, which may hold a proxy's password.
  RemoteApi(std::string url, std::string name, std::string token)
      : url_(std::move(url)), name_(std::move(name)), token_(std::move(token)) {}

 private:
  http::Response send(http::Request request) override;

  std::string url_;
  std::string name_;
  std::string token_;
};

/// The `--url` and `--token` options of one command.
class EngineOption {
 public:
  /// Whether a token counts only with `--url`, or also for the file's engine.
  enum class TokenFor { url, any_engine };

  explicit EngineOption(CLI::App& command, TokenFor use = TokenFor::url);

  /// The engine at `--url`, if that is given.
  /// @throws Error if it is no URL.
  [[nodiscard]] std::optional<RemoteApi> at_url() const;

  /// The engine at `http.listen`. Without `--token`, it takes a token of the file that has `scope`.
  /// @throws Error if the file has no such address.
  [[nodiscard]] RemoteApi of_file(const HttpConfig& http, TokenScope scope) const;

 private:
  struct Given {
    std::string url;
    std::optional<std::string> token;
  };

  std::shared_ptr<Given> given_ = std::make_shared<Given>();
};

}  // namespace ticktally::cli
