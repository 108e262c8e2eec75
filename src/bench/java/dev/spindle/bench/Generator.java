package dev.spindle.bench;

import java.io.IOException;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Load from the C generator, whose arguments native/bench/load.h describes. */
record Generator(String arguments) implements Load.Source {
  @Override
  public Load connect(Scope scope, Scope.Running server) throws IOException, InterruptedException {
    String address = (server.unix() ? " --unix " : " --port ") + server.port();
    List<String> command = Words.of("target/bench-bin/load " + arguments + address);
    Child child = scope.spawn(server.server().name() + "-load", Child.Core.LOAD, command);
    child.readLine(); // It prints a line once its connections are open.
    return duration -> {
      child.writeLine(Long.toString(duration.toMillis()));
      List<String> answer = Words.of(child.readLine());
      Map<Metric, Double> figures = new EnumMap<>(Metric.class);
      for (String figure : answer.subList(2, answer.size())) {
        String[] pair = figure.split("=", 2);
        figures.put(Metric.valueOf(pair[0]), Double.valueOf(pair[1]));
      }
      return new Load.Slice(Long.parseLong(answer.get(0)), Long.parseLong(answer.get(1)), figures);
    };
  }
}
