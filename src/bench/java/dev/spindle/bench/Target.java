package dev.spindle.bench;

import java.util.List;

/**
 * A bound on the ratio of a server to the best of some peers or, with no peers, on the server's own
 * figure.
 */
record Target(Server server, List<Server> peers, Metric metric, double bound) {}
