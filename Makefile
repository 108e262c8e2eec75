# A thin front for Maven. Compiler flags are in pom.xml.

MVN = mvn -B -ntp
# Fibers need JDK 21, so programs and tests run on the newest JDK installed unless JDK names one.
JDK ?= $(shell config/newest-jdk)
JAVA = "$(JDK)/bin/java"
C_FILES = $(shell find native -name '*.[ch]')

.PHONY: build install run test bench compare lint format clean prerequisites

build: prerequisites
	$(MVN) -q package -Dmaven.test.skip

install: prerequisites
	$(MVN) -q install -Dmaven.test.skip

run: build
	$(JAVA) -jar target/spindle-tools.jar echo $(ARGS)

test: prerequisites
	$(MVN) test "-Djvm=$(JDK)/bin/java" $(if $(ONLY),'-Dtest=$(ONLY)') $(if $(WITHOUT),-Dtest.without=$(WITHOUT))

bench: prerequisites
	$(MVN) -q -Pbench package -Dmaven.test.skip
	$(JAVA) -cp 'target/bench-classes:target/spindle.jar:target/bench-lib/*' dev.spindle.bench.Bench $(ONLY)

compare: prerequisites
	$(MVN) -q -Pbench package -Dmaven.test.skip
	$(JAVA) -Djava.awt.headless=true -cp 'target/bench-classes:target/spindle.jar:target/bench-lib/*' dev.spindle.bench.Compare $(ONLY)

# Error Prone sees only what javac compiles, so this starts from nothing.
lint: prerequisites clean
	clang-format --dry-run -Werror $(C_FILES)
	clang-tidy --quiet $(filter %.c,$(C_FILES)) -- -D_GNU_SOURCE "-I$(JDK)/include" "-I$(JDK)/include/linux"
	$(MVN) -Plint,bench spotless:check checkstyle:check compile

format:
	clang-format -i $(C_FILES)
	$(MVN) -q -Plint spotless:apply

clean:
	rm -rf target

prerequisites:
	@test "$$(uname -s)" = Linux || { echo "Spindle needs Linux" >&2; exit 1; }
	@test -n "$(JDK)" || { echo "Spindle needs a JDK, 17 or later, and found none: install one or set JAVA_HOME" >&2; exit 1; }
	@command -v mvn >/dev/null || { echo "Spindle needs Maven, and mvn is not on the PATH" >&2; exit 1; }
	@command -v gcc >/dev/null || { echo "Spindle needs gcc, and it is not on the PATH" >&2; exit 1; }

-include config/*.mk
