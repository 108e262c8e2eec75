.PHONY: fuzz

fuzz: prerequisites
	$(MVN) -q test-compile dependency:build-classpath -Dmdep.outputFile=target/test.path
	$(JAVA) -cp "target/test-classes:target/classes:$$(cat target/test.path)" dev.spindle.fuzz.Fuzz $(or $(SECONDS),600) $(ONLY)
