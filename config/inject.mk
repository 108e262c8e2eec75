.PHONY: faults sanitize

faults: prerequisites
	$(MVN) test "-Djvm=$(JDK)/bin/java" -Dtest=InjectedFaultsTest -Dfaults.seed=$(or $(SEED),1) -Dfaults.count=$(or $(COUNT),500)

# These examine the released library itself.
RELEASE_TESTS = !DistributionTest,!GdbTest,!LoadingTest\#theLibraryExports*

# A report fails the run even if it came from a child whose end no test noticed.
sanitize: export REPORTS = $(CURDIR)/target/sanitizer-reports
sanitize: prerequisites
	rm -rf "$$REPORTS" && mkdir -p "$$REPORTS"
	JDK="$(JDK)" $(MVN) -Psanitize test "-Djvm=$(CURDIR)/config/sanitized/bin/java" '-Dtest=$(or $(ONLY),*Test),$(RELEASE_TESTS)' $(if $(WITHOUT),-Dtest.without=$(WITHOUT)); \
	status=$$?; if grep -r '' "$$REPORTS" -h; then exit 1; fi; exit $$status
