package dev.spindle.tools;

import picocli.CommandLine.Command;

@Command(name = "proxy", hidden = true)
final class ProxyCommand {}
