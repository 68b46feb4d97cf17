#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <optional>

#include "config/rule_actions.hpp"
#include "core/async/scope.hpp"
#include "core/text/hash.hpp"
#include "runtime/cli/api_options.hpp"
#include "runtime/cli/terminal.hpp"

namespace ticktally::cli {
namespace {

struct PreviewOptions : ApiOptions {
  std::optional<std::string> to;
  std::string action;
};

mail::Mail mail_of(const Json& json) {
  mail::Mail mail{.from = json.at("from"),
                  .to = json.at("to"),
                  .reply_to = json.at("reply_to"),
                  .subject = json.at("subject"),
                  .text = json.at("text"),
                  .html = json.at("html"),
                  .cc = json.value("cc", std::vector<std::string>{}),
                  .bcc = json.value("bcc", std::vector<std::string>{})};
  const auto headers = json.value("headers", Json::object());
  for (const auto& header : headers.items()) {
    mail.headers.emplace_back(header.key(), header.value().get<std::string>());
  }
  for (const auto& file : json.value("attachments", Json::array())) {
    mail.attachments.push_back(
        {.name = file.at("name"), .cid = file.at("cid"), .type = file.at("type")});
  }
  return mail;
}

void print_mail(const mail::Mail& mail, const std::string& due) {
  const auto print_if_any = [](const std::string& name, const std::string& value) {
    if (!value.empty()) {
      fmt::print("{}: {}\n", name, printable(value));
    }
  };
  fmt::print("Due: {}\nFrom: {}\nTo: {}\n", due, printable(mail.from), printable(mail.to));
  print_if_any("Cc", fmt::format("{}", fmt::join(mail.cc, ", ")));
  print_if_any("Bcc", fmt::format("{}", fmt::join(mail.bcc, ", ")));
  print_if_any("Reply-To", mail.reply_to);
  fmt::print("Subject: {}\n", printable(mail.subject));
  for (const auto& [name, value] : mail.headers) {
    print_if_any(name, value);
  }
  for (const auto& file : mail.attachments) {
    print_if_any(file.cid.empty() ? "Attached" : "Inline", file.name);
  }
  for (const auto& body : {mail.text, mail.html}) {
    if (!body.empty()) {
      fmt::print("\n{}\n", printable(body, "\n\t"));
    }
  }
}

void send_sample(mail::Transport& transport, mail::Mail mail, const MailAction& action,
                 const PreviewOptions& options) {
  // A mailbox that has seen the real Message-ID would drop the real mail as a duplicate.
  mail.event = random_id();
  mail.to = options.to.value_or("");
  mail.cc.clear();
  mail.bcc.clear();
  for (std::size_t i = 0; i < mail.attachments.size(); ++i) {
    mail.attachments[i].content = action.attachments.at(i).content;
  }
  const auto outcome = async::block_on(transport.send(mail));
  if (outcome.kind != Outcome::Kind::delivered) {
    throw Error{Fault::unavailable, "the mail was not sent: " + printable(outcome.reason)};
  }
  print_count("sent", 1, options.json);
}

void require_for_preview(const LocalApi& api, const PreviewOptions& options) {
  const auto& jobs = api.jobs();
  if (options.to && actions_of_kind<MailAction>(jobs.rule(options.name).settings()->rule).empty()) {
    throw Error{Fault::invalid, fmt::format("--to: rule {} sends no mail", options.name)};
  }
  if (options.to) {
    api.require(config::Secrets::mail);
  }
  if (!jobs.rule(options.name).settings()->rule.lookup.empty()) {
    api.require(config::Secrets::database);
  }
}

void preview_action(CommandApi& api, const PreviewOptions& options) {
  const auto* local = options.to ? &local_only(api, "--to") : api.local();
  if (local != nullptr) {
    require_for_preview(*local, options);
  }
  auto preview = api.call("GET", timer_path(options) + "/preview" + action_query(options.action));
  for (const auto& warning : preview.at("warnings")) {
    fmt::print(stderr, "warning: {}\n", printable(warning.get<std::string>()));
  }
  const auto& event = preview.at("event");
  auto& mail = preview.at("mail");
  if (options.to && mail.is_null()) {
    throw Error{Fault::invalid, "--to: this action sends no mail; name another with --action"};
  }
  if (!options.json && !options.to && event.contains("action")) {
    print_next_actions(preview.at("next"));
    fmt::print("\nAction: {}\n", event.at("action").get<std::string>());
  }
  if (mail.is_null()) {
    fmt::print("{}\n", options.json ? dump_json(event)
                                    : printable(dump_json(preview.value("body", event))));
  } else if (options.to && local->jobs().mail) {
    const auto& jobs = local->jobs();
    const auto settings = jobs.rule(options.name).settings();
    const auto& action = settings->actions.at(event.value("action", "")).action;
    send_sample(jobs.mail->transport, mail_of(mail), std::get<MailAction>(action), options);
  } else if (options.json) {
    mail["due"] = event.at("due");
    print_json(mail);
  } else {
    print_mail(mail_of(mail), event.at("due"));
  }
}

}  // namespace

void add_preview_command(CLI::App& app) {
  auto& command = *app.add_subcommand("preview", "Show what a timer will send next");
  auto& options = run_with_api<PreviewOptions>(command, preview_action);
  add_rule_argument(command, options);
  add_id_argument(command, options)->required();
  command.add_option("--action", options.action, "One of the rule's actions, if not the next");
  command.add_option("--to", options.to, "Send the mail now, to this address only");
}

}  // namespace ticktally::cli
