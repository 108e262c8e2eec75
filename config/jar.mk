.PHONY: dist

# From nothing, so that no class of an earlier build gets in.
dist: prerequisites clean
	$(MVN) -q -Pdist package -Dmaven.test.skip
