package dev.spindle.tools;

import picocli.CommandLine.Command;

@Command(name = "chat", hidden = true)
final class ChatCommand {}
