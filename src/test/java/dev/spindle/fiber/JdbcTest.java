package dev.spindle.fiber;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spindle.http.Exchange;
import dev.spindle.http.Http;
import dev.spindle.http.HttpException;
import dev.spindle.support.Await;
import dev.spindle.support.Child;
import dev.spindle.support.Postgres;
import dev.spindle.sys.Address;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** An HTTP gateway on fibers in front of a real PostgreSQL. */
class JdbcTest extends OnFibers {
  private static Postgres postgres;

  @BeforeAll
  static void start() throws Exception {
    postgres = new Postgres();
    try (Connection database = postgres.connect()) {
      database.createStatement().execute("create table users as select 7 as id, 'ann' as name");
    }
  }

  @AfterAll
  static void stop() throws Exception {
    if (postgres != null) postgres.close();
  }

  private static void lookUp(Exchange exchange) throws Exception {
    String name = exchange.path().substring(1);
    try (Connection database = Fibers.offload(postgres::connect)) {
      answer(exchange, database, name);
    }
  }

  private static void answer(Exchange exchange, Connection database, String name) throws Exception {
    try (PreparedStatement query =
        database.prepareStatement("select id from users where name = ?")) {
      query.setString(1, name);
      ResultSet rows = query.executeQuery();
      if (!rows.next()) throw new HttpException(404, "no user is called " + name);
      exchange.respond(200, "text/plain", rows.getInt(1) + "\n");
    }
  }

  @Test
  void aQueryThatWaitsForALockLeavesTheLoopServing() throws Exception {
    Address gateway = rig.listen(c -> Http.serveOnFiber(c, JdbcTest::lookUp)).address();
    String url = "http://" + gateway;
    try (Connection locker = postgres.connect();
        Statement statement = locker.createStatement()) {
      locker.setAutoCommit(false);
      statement.execute("lock table users");
      try (Child ann = Child.program("curl", "-s", "--noproxy", "*", url + "/ann");
          Child bo = Child.program("curl", "-s", "--noproxy", "*", url + "/bo")) {
        Await.until(
            "both queries wait",
            () -> {
              var rows = statement.executeQuery("select count(*) from pg_locks where not granted");
              return rows.next() && rows.getInt(1) == 2;
            });
        ping(echoServer());
        locker.commit();
        assertThat(ann.succeed()).isEqualTo("7\n");
        assertThat(bo.succeed()).isEqualTo("no user is called bo\n");
      }
    }
  }

  @Test
  void aDeadlineEndsAQueryAndCostsItsConnection() throws Exception {
    try (Connection database = postgres.connect();
        Statement statement = database.createStatement()) {
      var query =
          spawn(() -> Fibers.within(BRIEF, () -> statement.execute("select pg_sleep(600)")));
      assertThat(failure(query)).isInstanceOf(TimeoutException.class);
      assertThat(database.isClosed()).isTrue();
    }
  }
}
