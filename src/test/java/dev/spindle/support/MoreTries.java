package dev.spindle.support;

import net.jqwik.api.lifecycle.AroundPropertyHook;
import net.jqwik.api.lifecycle.PropagationMode;
import net.jqwik.api.lifecycle.PropertyExecutionResult;
import net.jqwik.api.lifecycle.PropertyExecutor;
import net.jqwik.api.lifecycle.PropertyLifecycleContext;

/** Lets -Dspindle.tries=N and -Dspindle.seed=N override those of a class's properties. */
public final class MoreTries implements AroundPropertyHook {
  @Override
  public PropagationMode propagateTo() {
    return PropagationMode.ALL_DESCENDANTS;
  }

  @Override
  public PropertyExecutionResult aroundProperty(
      PropertyLifecycleContext context, PropertyExecutor property) throws Throwable {
    Integer tries = Integer.getInteger("spindle.tries");
    String seed = System.getProperty("spindle.seed");
    if (tries != null) context.attributes().setTries(tries);
    if (seed != null) context.attributes().setSeed(seed);
    return property.execute();
  }
}
