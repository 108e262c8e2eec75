package dev.spindle.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spindle.loop.Loop;
import dev.spindle.support.Await;
import dev.spindle.support.Child;
import dev.spindle.support.Rig;
import dev.spindle.sys.Signal;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SignalWatchTest {
  /** Prints signals, and gives them all back on SIGUSR1. */
  public static final class Printer {
    public static void main(String[] args) throws IOException {
      try (Loop loop = Loop.open()) {
        List<SignalWatch> watches = new ArrayList<>();
        for (Signal signal : Signal.values()) {
          Runnable print =
              () -> {
                if (signal == Signal.USR1) watches.forEach(SignalWatch::close);
                System.out.println(signal);
              };
          watches.add(SignalWatch.on(loop, signal, print));
        }
        // -Xcheck:jni looks at the handlers every few milliseconds.
        loop.after(Duration.ofMillis(100), () -> System.out.println("ready"));
        loop.run();
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "-Xrs", "nohup"})
  void signalsArriveWithNoWarningAndTheOldHandlersComeBack(String how) throws Exception {
    List<String> command = Child.javaCommand(Printer.class.getName());
    if (how.equals("-Xrs")) command.add(1, how);
    if (how.equals("nohup")) command.add(0, Child.find(how));
    // The tests themselves may be running under nohup.
    command.addAll(0, List.of(Child.find("env"), "--default-signal=HUP"));
    try (Child child = new Child(Map.of(), command)) {
      child.awaitOutput("ready");
      for (String name : List.of("TERM", "HUP", "INT", "USR1")) {
        child.signal(name);
        child.awaitOutput(name);
      }
      child.signal("HUP");
      if (how.equals("nohup")) child.signal("TERM");
      assertThat(child.exitCode()).isEqualTo(how.equals("nohup") ? 143 : 129);
      assertThat(child.out() + child.err()).isEqualTo("ready\nTERM\nHUP\nINT\nUSR1\n");
    }
  }

  @Test
  void everyWatchIsCalledEvenAfterItThrowsAndNoneForEarlierSignals() throws Exception {
    try (Rig rig = new Rig();
        Loop loop = Loop.open()) {
      Runnable thrower =
          () -> {
            throw new IllegalStateException("boom");
          };
      rig.call(() -> SignalWatch.on(rig.loop(), Signal.WINCH, thrower));
      Fixture.kill("WINCH", ProcessHandle.current());
      Await.until("the first report", () -> rig.reports.size() == 1);

      AtomicInteger calls = new AtomicInteger();
      SignalWatch.on(loop, Signal.WINCH, calls::incrementAndGet);
      loop.step();
      assertThat(calls).hasValue(0);
      Fixture.kill("WINCH", ProcessHandle.current());
      Await.stepUntil(loop, "both are called", () -> calls.get() == 1 && rig.reports.size() == 2);
      assertThat(rig.reports).allMatch(report -> report.contains("SIGWINCH"));
    }
    assertThat(isCaught(Signal.WINCH)).isFalse();
  }

  @Test
  void signalsThatTheJvmOwnsAreRefused() {
    for (String name : List.of("USR2", "SIGSEGV", "quit", "PIPE")) {
      assertThatThrownBy(() -> Signal.named(name)).hasMessageContaining("the JVM needs it");
    }
    assertThat(Signal.named("sigterm")).isEqualTo(Signal.TERM);
  }

  /** Leaves a trap open in a class loader, and lets the loader go. */
  public static final class Redeploy {
    public static void main(String[] args) throws Exception {
      leakTrap();
      try {
        leakTrap();
      } catch (InvocationTargetException e) {
        System.out.println(e.getCause().getMessage());
      }
      Await.until(
          "the handler goes with its library",
          () -> {
            kept = null;
            System.gc();
            return !isCaught(Signal.WINCH);
          });
      Fixture.kill("WINCH", ProcessHandle.current());
      leakTrap();
      System.out.println("caught again: " + isCaught(Signal.WINCH));
    }

    static Object kept;

    private static void leakTrap() throws Exception {
      URL[] jar = {Path.of(Child.TOOLS_JAR).toUri().toURL()};
      try (var loader = new URLClassLoader(jar, ClassLoader.getPlatformClassLoader())) {
        Class<?> signal = loader.loadClass(Signal.class.getName());
        kept =
            loader
                .loadClass("dev.spindle.sys.SignalTrap")
                .getMethod("open", signal)
                .invoke(null, signal.getField("WINCH").get(null));
      }
    }
  }

  @Test
  void anUnloadedLibraryLeavesNoHandlerBehind() throws Exception {
    String classPath =
        System.getProperty("java.class.path") + ":" + System.getProperty("jdk.module.path", "");
    try (Child child = Child.java("-cp", classPath, Redeploy.class.getName())) {
      assertThat(child.succeed()).contains("another class loader has it", "caught again: true");
    }
  }

  private static boolean isCaught(Signal signal) throws IOException {
    String status = Files.readString(Path.of("/proc/self/status"));
    String mask = status.replaceAll("(?s).*SigCgt:\\s*(\\w+).*", "$1");
    return (Long.parseUnsignedLong(mask, 16) >> (signal.number() - 1) & 1) == 1;
  }
}
