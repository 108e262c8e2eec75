package dev.spindle.bench;

import java.io.IOException;
import java.util.List;

/** Load from the C generator, whose arguments native/bench/load.h describes. */
record Generator(String arguments) implements Load.Source {
  @Override
  public Load connect(Scope scope, Scope.Running server) throws IOException, InterruptedException {
    List<String> command =
        Words.of("target/bench-bin/load " + arguments + " --port " + server.port());
    Child child = scope.spawn(server.server().name() + "-load", Child.Core.LOAD, command);
    child.readLine(); // It prints a line once its connections are open.
    return duration -> {
      child.writeLine(Long.toString(duration.toMillis()));
      List<String> answer = Words.of(child.readLine());
      return new Load.Slice(Long.parseLong(answer.get(0)), Long.parseLong(answer.get(1)));
    };
  }
}
