#pragma once

#include <initializer_list>
#include <memory>
#include <string>

#include <ticktally/config.hpp>
#include "config/variables.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace ticktally::cli {

/// The `--config` option of one command.
class ConfigOption {
 public:
  explicit ConfigOption(CLI::App& command);

  [[nodiscard]] Config load() const { return load_config(*file_); }

  /// Reads the file, which may lack any secret but those of the `needed` parts.
  [[nodiscard]] Config load_for(std::initializer_list<config::Secrets> needed) const {
    config::VariableNotes notes;
    auto loaded = load_leniently(notes);
    for (const auto part : needed) {
      notes.require(part);
    }
    return loaded;
  }

  /// For a command that learns only later which secrets it needs.
  [[nodiscard]] Config load_leniently(config::VariableNotes& notes) const {
    notes.lenient = true;
    return config::load_file(*file_, notes);
  }

 private:
  std::shared_ptr<std::string> file_;
};

/// Each file of commands adds its own. A command's callback does the work and throws `Error` if it
/// fails: the exit status is then 2 for `Fault::invalid`, and otherwise 1.
void add_run_command(CLI::App& app);
void add_reload_command(CLI::App& app);
void add_rule_commands(CLI::App& app);
void add_check_command(CLI::App& app);
void add_next_command(CLI::App& app);
void add_timer_commands(CLI::App& app);
void add_timer_cancel_command(CLI::App& timer);
void add_timer_history_command(CLI::App& timer);
void add_history_commands(CLI::App& app);
void add_init_command(CLI::App& app);
void add_schema_command(CLI::App& app);
void add_counter_commands(CLI::App& app);
void add_dead_commands(CLI::App& app);
void add_pause_commands(CLI::App& app);
void add_status_command(CLI::App& app);
void add_preview_command(CLI::App& app);
void add_import_command(CLI::App& app);
void add_export_command(CLI::App& app);

}  // namespace ticktally::cli
