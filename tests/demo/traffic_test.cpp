#include "tests/demo/traffic.hpp"

#include <boost/test/unit_test.hpp>

#include "tests/support/reference_jobs.hpp"

namespace ticktally::test {

BOOST_AUTO_TEST_SUITE(traffic_test)

// A cut leaves a connection in the state that a timeout does, without half a minute's wait.
BOOST_AUTO_TEST_CASE(traffic_goes_on_after_its_connection_to_redis_has_failed) {
  RedisServer redis;
  PostgresServer postgres;
  SmtpServer smtp;
  EngineProcess absent;
  create_likes_table(postgres, 1);
  Traffic traffic{absent, redis, postgres, smtp};

  auto client = redis.client();
  client.call({"CLIENT", "KILL", "TYPE", "normal"});
  client.call({"FLUSHALL"});
  wait_for("new traffic", [&] {
    try {
      traffic.step();
    } catch (const std::exception&) {
      // So does the demo.
    }
    return client.call({"DBSIZE"}).integer > 0;
  });
  BOOST_TEST(client.call({"DBSIZE"}).integer > 0);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ticktally::test
