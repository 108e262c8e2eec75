package dev.spindle.tools;

import picocli.CommandLine.Command;

@Command(name = "http", hidden = true)
final class HttpCommand {}
