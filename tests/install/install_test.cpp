// What a user does outside the checkout: install, link, run, or add the source to another build.

#include <fmt/core.h>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/test/unit_test.hpp>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <regex>
#include <sstream>

#include "tests/support/engine_process.hpp"
#include "tests/support/redis_server.hpp"

namespace ticktally::test {
namespace {

namespace fs = std::filesystem;

const fs::path checkout = TICKTALLY_SOURCE_DIR;
const fs::path examples = TICKTALLY_EXAMPLES_DIR;

std::string replaced(const std::string& text, const std::string& from, const std::string& to) {
  BOOST_REQUIRE_MESSAGE(boost::contains(text, from), from);
  return std::regex_replace(text, std::regex{from}, to);
}

/// A folder with a user's files, and the servers that they name.
struct User {
  /// CMake, with settings under which ccache serves every such folder from the same entries.
  Command cmake(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), TICKTALLY_CMAKE);
    return {.argv = std::move(arguments),
            .env = {{"CCACHE_BASEDIR", home.path()},
                    {"CCACHE_NOHASHDIR", "1"},
                    {"CMAKE_BUILD_TYPE", ""},
                    {"CMAKE_EXPORT_COMPILE_COMMANDS", ""}}};
  }

  Command configure(const fs::path& source, std::vector<std::string> options) const {
    options.insert(options.end(),
                   {"-S", source, "-B", build, "-GNinja", "-C", examples / "settings.cmake"});
    return cmake(std::move(options));
  }

  /// Installs in one place, and moves the files to `prefix`.
  void install(const std::string& component) const {
    const auto first = home.path() / "first";
    output_of(
        cmake({"--install", TICKTALLY_BUILD_DIR, "--component", component, "--prefix", first}));
    fs::rename(first, prefix);
  }

  /// Saves a configuration, with private ports in place of the usual ones.
  fs::path save(const std::string& config) const {
    const auto text = replaced(config, "redis://127.0.0.1:6379/0", redis.url());
    return home.write("ticktally.json", replaced(text, "127.0.0.1:8080", listen));
  }

  void check_both_jobs(const fs::path& ticktally, const std::string& config) {
    redis.call({"HINCRBY", "likes", "article_1", "5"});
    Process engine{{.argv = {ticktally, "run", "--config", save(config)}}};
    const auto get = [&](const char* path) { return http({.url = "http://" + listen + path}); };
    wait_for("the engine", [&] { return get("/readyz").status == 200; });

    redis.call({"SET", "birthday:staff@example.com", "{}", "PX", "200"});
    const auto inbox = home.path() / "mail/new";
    wait_for("a mail", [&] { return exists(inbox) && !is_empty(inbox); });
    wait_for("the row", [&] {
      return nlohmann::json::parse(get("/v1/counters/likes/1").body).value("stored", 0) == 5;
    });
    BOOST_TEST(engine.stop() == 0);
  }

  void check_expiries(const fs::path& host) const {
    const auto out = output_of({.argv = {host, redis.url()}});
    const std::regex twice{R"(attempt 1 at event (\w{32})\nattempt 2 at event \1\nended 7\n)"};
    BOOST_TEST(std::regex_search(out, twice), out);
  }

  ScratchFolder home;
  fs::path prefix = home.path() / "prefix";
  fs::path build = home.path() / "build";
  RedisServer redis;
  std::string listen = fmt::format("127.0.0.1:{}", free_port());
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(install_test, User)

BOOST_AUTO_TEST_CASE(the_expiries_example_fails_its_event_once_and_receives_it_again) {
  check_expiries(examples / "ticktally_example_expiries");
}

BOOST_AUTO_TEST_CASE(the_reminders_example_takes_the_log_and_hears_of_the_engines_end) {
  const auto finished = run({.argv = {examples / "ticktally_example_reminders", redis.url()}});
  BOOST_TEST(finished.status == 0);
  BOOST_TEST(finished.err == "");
  for (const auto* line : {"PendingTimer(", "log: attempt 1 failed: the customer is in a meeting",
                           "reminded 7 at attempt 2", "engine stopped"}) {
    BOOST_TEST(finished.out.find(line) != std::string::npos, line << " in " << finished.out);
  }
}

BOOST_AUTO_TEST_CASE(the_likes_example_adds_to_the_count_on_each_run) {
  const auto config = save(output_of({.argv = {program(), "init"}}));
  const Command likes{.argv = {examples / "ticktally_example_likes", config}};
  BOOST_TEST(output_of(likes).ends_with("article 1: 100\n"));
  BOOST_TEST(output_of(likes).ends_with("article 1: 200\n"));
}

BOOST_AUTO_TEST_CASE(the_installed_program_runs_both_jobs_from_its_starter_file) {
  install("program");
  const auto ticktally = prefix / "bin/ticktally";
  check_both_jobs(ticktally, output_of({.argv = {ticktally, "init"}}));
}

BOOST_AUTO_TEST_CASE(the_service_runs_both_jobs_in_its_state_folder) {
  const auto config = read_file(checkout / "cmake/debian/ticktally.json");
  check_both_jobs(program(), replaced(config, "/var/lib/ticktally", home.path()));
  BOOST_TEST(exists(home.path() / "ticktally.db"));
}

BOOST_AUTO_TEST_CASE(a_separate_project_links_a_prefix_that_was_moved) {
  install("development");
  const auto source = home.path() / "source";
  fs::copy(checkout / "tests/install/consumer", source);
  fs::copy(checkout / "docs/examples", source / "examples");
  output_of(configure(source, {"-DCMAKE_PREFIX_PATH=" + prefix.string()}));
  output_of(cmake({"--build", build, "--parallel", "2"}));
  check_expiries(build / "examples/expiries");

  const auto rules = read_file(build / "build.ninja");
  BOOST_TEST(boost::contains(rules, "-DTICKTALLY_FIRST_TYPE_ID="));
  BOOST_TEST(!boost::contains(rules, "-Wextra"));
  BOOST_TEST(!boost::contains(rules, (checkout / "runtime").string()));
}

BOOST_AUTO_TEST_CASE(installed_headers_include_only_caf_and_the_standard_library) {
  install("development");
  const std::regex allowed{R"(#include <(\w+|(caf|ticktally)/.*)>)"};
  for (const auto& header : fs::directory_iterator{prefix / "include/ticktally"}) {
    std::istringstream lines{read_file(header)};
    for (std::string line; std::getline(lines, line);) {
      BOOST_TEST((!line.starts_with("#include") || std::regex_match(line, allowed)),
                 header << ": " << line);
    }
  }
}

BOOST_AUTO_TEST_CASE(the_package_refuses_another_caf) {
  install("development");
  fs::create_directories(home.path() / "include/caf/detail");
  home.write("include/caf/detail/build_config.hpp", "#define CAF_VERSION_STR \"9.0.0\"\n");
  home.write("CAFConfig.cmake", R"(add_library(CAF::core INTERFACE IMPORTED)
    target_include_directories(CAF::core INTERFACE "${CMAKE_CURRENT_LIST_DIR}/include"))");
  const auto refused =
      run(configure(checkout / "docs/examples", {"-DCMAKE_PREFIX_PATH=" + prefix.string(),
                                                 "-DCAF_DIR=" + home.path().string()}));
  BOOST_TEST(refused.status != 0);
  BOOST_TEST(boost::contains(refused.err, "but CAF::core is CAF 9.0"), refused.err);
}

BOOST_AUTO_TEST_CASE(a_build_that_takes_in_the_source_gets_only_the_libraries) {
  for (const std::string finds_caf : {"OFF", "ON"}) {
    BOOST_TEST_INFO_SCOPE("FINDS_CAF_ITSELF=" << finds_caf);
    build = home.path() / finds_caf;
    // It fails if one of its settings has changed.
    output_of(configure(checkout / "tests/install/parent",
                        {"-DCHECKOUT=" + checkout.string(), "-DFINDS_CAF_ITSELF=" + finds_caf,
                         "-DCMAKE_PREFIX_PATH=" TICKTALLY_CAF_PREFIX}));
    const auto steps = output_of(cmake({"--build", build, "--", "-t", "commands"}));
    BOOST_TEST(boost::contains(steps, "libticktally_runtime.a"));
    BOOST_TEST(!boost::contains(steps, "ticktally.dir"));
    BOOST_TEST(!boost::contains(read_file(build / "build.ninja"), "ticktally_support"));
    BOOST_TEST(!exists(build / "compile_commands.json"));
    BOOST_TEST(!exists(build / "CPackConfig.cmake"));
    output_of(cmake({"--install", build, "--prefix", prefix}));
    BOOST_TEST(!exists(prefix));
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ticktally::test
