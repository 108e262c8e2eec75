package dev.spindle.tools;

import picocli.CommandLine.Command;

@Command(name = "udp-echo", hidden = true)
final class UdpEchoCommand {}
