.PHONY: soak mutate
DURATION = 1800

soak: prerequisites
	$(MVN) -q test-compile
	$(JAVA) -cp target/classes:target/test-classes dev.spindle.soak.Soak $(DURATION) $(SEED)

mutate:
	$(MAKE) test ONLY=Mutations
