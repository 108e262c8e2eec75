package dev.spindle.guards;

import static org.junit.platform.engine.discovery.DiscoverySelectors.selectMethod;

import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Runs the tests that its arguments name, and exits at the first that does not pass. */
final class Trial implements TestExecutionListener {
  static final int SKIPPED = 3;

  public static void main(String[] tests) throws Exception {
    Launcher launcher = LauncherFactory.create();
    for (String test : tests) {
      var request =
          LauncherDiscoveryRequestBuilder.request()
              .selectors(selectMethod(Guard.classOf(test), Guard.methodOf(test)));
      var plan = launcher.discover(request.build());
      System.out.println("started " + test);
      long start = System.nanoTime();
      launcher.execute(plan, new Trial());
      System.out.println("passed " + test + " " + (System.nanoTime() - start) / 1_000_000);
    }
    System.exit(0);
  }

  @Override
  public void executionSkipped(TestIdentifier test, String reason) {
    System.out.println("skipped: " + reason);
    System.exit(SKIPPED);
  }

  @Override
  public void executionFinished(TestIdentifier test, TestExecutionResult result) {
    if (result.getStatus() == TestExecutionResult.Status.SUCCESSFUL) return;
    String why = result.getThrowable().orElseThrow().toString().replaceAll("\\s+", " ");
    if (result.getStatus() == TestExecutionResult.Status.ABORTED) executionSkipped(test, why);
    System.out.println("failed: " + why.substring(0, Math.min(why.length(), 200)));
    System.exit(1);
  }
}
