package dev.spindle.tools;

import picocli.CommandLine.Command;

@Command(name = "kv", hidden = true)
final class KvCommand {}
