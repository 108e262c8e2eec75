package dev.spindle.guards;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertAll;

import java.nio.file.Files;
import org.junit.jupiter.api.Test;
import org.junit.platform.commons.annotation.Testable;
import org.junit.platform.commons.support.AnnotationSupport;

/** Keeps guards.txt in step with the code between runs of {@code make mutate}. */
class GuardsTest {
  @Test
  void everyEntryNamesCodeAndATestThatExist() throws Exception {
    assertAll(Guard.all().stream().map(guard -> () -> check(guard)));
  }

  private static void check(Guard guard) throws Exception {
    assertThat(guard.sourceWithout()).isNotEqualTo(Files.readString(guard.file()));
    assertThat(AnnotationSupport.isAnnotated(Guard.methodOf(guard.test()), Testable.class))
        .as("%s is a test", guard.test())
        .isTrue();
  }
}
