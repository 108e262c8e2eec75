# A thin front for Maven. Compiler flags are in pom.xml.

MVN = mvn -B -ntp
# One JDK builds and runs everything: JAVA_HOME, or else the one on the PATH.
JAVA_HOME := $(or $(JAVA_HOME),$(shell java -XshowSettings:properties -version 2>&1 | sed -n 's/^ *java.home = //p'))
export JAVA_HOME
JAVA = "$(JAVA_HOME)/bin/java"
C_FILES = $(shell find native -name '*.[ch]')

.PHONY: build install dist run debug test faults sanitize fuzz soak mutate bench compare lint format clean prerequisites

build: prerequisites
	$(MVN) -q package -Dmaven.test.skip

install: prerequisites
	$(MVN) -q install -Dmaven.test.skip

# From nothing, so that no class of an earlier build gets in.
dist: prerequisites clean
	$(MVN) -q -Pdist package -Dmaven.test.skip

run: build
	$(JAVA) -jar target/spindle-tools.jar echo $(ARGS)

# BREAK is set before the server starts, and GDB_ARGS come after. ARGS go to the server.
debug: prerequisites
	@command -v gdb >/dev/null || { echo "make debug needs gdb, and it is not on the PATH" >&2; exit 1; }
	$(MVN) -q -Pdebug package -Dmaven.test.skip
	gdb -q -x native/gdb/spindle.py $(if $(BREAK),-ex 'break $(BREAK)') -ex run $(GDB_ARGS) --args $(JAVA) -jar target/spindle-tools.jar echo $(ARGS)

test: prerequisites
	$(MVN) test $(if $(ONLY),'-Dtest=$(ONLY)') $(if $(WITHOUT),-Dtest.without=$(WITHOUT))

faults: prerequisites
	$(MVN) test -Dtest=InjectedFaultsTest -Dfaults.seed=$(or $(SEED),1) -Dfaults.count=$(or $(COUNT),500)

# These examine the released library itself, or the growth of its memory.
RELEASE_TESTS = !DistributionTest,!GdbTest,!SoakTest,!LoadingTest\#theLibraryExports*

# A report fails the run even if it came from a child whose end no test noticed.
sanitize: export REPORTS = $(CURDIR)/target/sanitizer-reports
sanitize: prerequisites
	rm -rf "$$REPORTS" && mkdir -p "$$REPORTS"
	JDK="$(JAVA_HOME)" $(MVN) -Psanitize test "-Djvm=$(CURDIR)/config/sanitized/bin/java" '-Dtest=$(or $(ONLY),*Test),$(RELEASE_TESTS)' $(if $(WITHOUT),-Dtest.without=$(WITHOUT)); \
	status=$$?; if grep -r '' "$$REPORTS" -h; then exit 1; fi; exit $$status

fuzz: prerequisites
	$(MVN) -q test-compile dependency:build-classpath -Dmdep.outputFile=target/test.path
	$(JAVA) -cp "target/test-classes:target/classes:$$(cat target/test.path)" dev.spindle.fuzz.Fuzz $(or $(SECONDS),600) $(ONLY)

soak: prerequisites
	$(MVN) -q test-compile
	$(JAVA) -cp target/classes:target/test-classes dev.spindle.soak.Soak $(or $(SECONDS),1800) $(SEED)

mutate:
	$(MAKE) test ONLY=Mutations

# The libonenio.so in one-nio's jar needs glibc 2.38, so the benchmarks build it from its sources, with its own options.
target/one-nio/libonenio.so: pom.xml
	rm -rf $(@D)
	$(MVN) -q -Pbench dependency:unpack-dependencies -DincludeArtifactIds=one-nio -Dclassifier=sources -DoutputDirectory=$(@D)/src -Dmdep.overWriteReleases
	gcc -D_GNU_SOURCE -O3 -fno-omit-frame-pointer -momit-leaf-frame-pointer -w -fPIC -shared "-I$(JAVA_HOME)/include" "-I$(JAVA_HOME)/include/linux" -o $@ $(@D)/src/one/nio/*/native/*.c -ldl -lrt

# The harness does without the optimizing compiler, which would take milliseconds from a server's core.
bench: prerequisites target/one-nio/libonenio.so
	$(MVN) -q -Pbench package -Dmaven.test.skip
	$(JAVA) -XX:TieredStopAtLevel=1 -cp 'target/bench-classes:target/spindle.jar:target/bench-lib/*' dev.spindle.bench.Bench $(ONLY)

compare: prerequisites
	$(MVN) -q -Pbench package -Dmaven.test.skip
	$(JAVA) -Djava.awt.headless=true -cp 'target/bench-classes:target/spindle.jar:target/bench-lib/*' dev.spindle.bench.Compare $(ONLY)

# Error Prone sees only what javac compiles, so this starts from nothing.
lint: prerequisites clean
	clang-format --dry-run -Werror $(C_FILES)
	clang-tidy --quiet $(filter %.c,$(C_FILES)) -- -D_GNU_SOURCE "-I$(JAVA_HOME)/include" "-I$(JAVA_HOME)/include/linux"
	$(MVN) -Plint,bench spotless:check checkstyle:check compile

format:
	clang-format -i $(C_FILES)
	$(MVN) -q -Plint spotless:apply

clean:
	rm -rf target

prerequisites:
	@test "$$(uname -s)" = Linux || { echo "Spindle needs Linux" >&2; exit 1; }
	@test -x "$(JAVA_HOME)/bin/javac" || { echo "Spindle needs JDK 25 or later, and found none: install one or set JAVA_HOME" >&2; exit 1; }
	@command -v mvn >/dev/null || { echo "Spindle needs Maven, and mvn is not on the PATH" >&2; exit 1; }
	@command -v gcc >/dev/null || { echo "Spindle needs gcc, and it is not on the PATH" >&2; exit 1; }
