package dev.spindle.fuzz;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import java.lang.reflect.Method;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class FuzzReplayTest {
  @ParameterizedTest
  @EnumSource
  void everyKeptInputSatisfiesItsTarget(Fuzz fuzz) throws Exception {
    Method check = fuzz.target.getMethod("fuzzerTestOneInput", byte[].class);
    List<byte[]> corpus = fuzz.corpus();
    assertThat(corpus).isNotEmpty();
    for (byte[] input : corpus) {
      assertThatCode(() -> check.invoke(null, input))
          .as("line %d of %s.txt", corpus.indexOf(input) + 1, fuzz)
          .doesNotThrowAnyException();
    }
  }
}
