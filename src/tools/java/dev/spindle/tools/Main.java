package dev.spindle.tools;

import dev.spindle.sys.Address;
import java.io.IOException;
import java.time.Duration;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;

/** Picks a command, and turns a user's mistake into one line on standard error. */
@Command(
    name = "spindle-tools",
    description = "Servers and a client built on Spindle.",
    synopsisSubcommandLabel = "COMMAND",
    subcommands = {
      EchoCommand.class,
      ClientCommand.class,
      UdpEchoCommand.class,
      ProxyCommand.class,
      ChatCommand.class,
      KvCommand.class,
      HttpCommand.class,
      ModelCommand.class,
      DoctorCommand.class
    })
public final class Main {
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  private Main() {}

  public static void main(String[] args) {
    try {
      System.exit(execute(args));
    } catch (UnsatisfiedLinkError e) {
      complain(String.valueOf(e.getMessage()));
      System.exit(CommandLine.ExitCode.SOFTWARE);
    }
  }

  private static int execute(String[] args) {
    return new CommandLine(new Main())
        .setExpandAtFiles(false)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .registerConverter(Address.class, Values::address)
        .registerConverter(Duration.class, Values::duration)
        .setParameterExceptionHandler((e, given) -> misused(e))
        .setExecutionExceptionHandler((e, command, parsed) -> failed(e))
        .execute(args);
  }

  private static int misused(ParameterException e) {
    complain(
        e.getMessage()
            + " (see "
            + e.getCommandLine().getCommandSpec().qualifiedName()
            + " --help)");
    return CommandLine.ExitCode.USAGE;
  }

  private static int failed(Exception e) throws Exception {
    if (!(e instanceof IOException
        || e instanceof IllegalArgumentException
        || e instanceof UnsupportedOperationException)) {
      throw e;
    }
    complain(String.valueOf(e.getMessage()));
    return CommandLine.ExitCode.SOFTWARE;
  }

  private static void complain(String message) {
    System.err.println("spindle: " + oneLine(message));
  }

  static String oneLine(String text) {
    return text.replaceAll("\\p{Cntrl}+", " ");
  }
}
