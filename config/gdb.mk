.PHONY: debug

# BREAK is set before the server starts, and GDB_ARGS come after. ARGS go to the server.
debug: prerequisites
	@command -v gdb >/dev/null || { echo "make debug needs gdb, and it is not on the PATH" >&2; exit 1; }
	$(MVN) -q -Pdebug package -Dmaven.test.skip
	gdb -q -x native/gdb/spindle.py $(if $(BREAK),-ex 'break $(BREAK)') -ex run $(GDB_ARGS) --args $(JAVA) -jar target/spindle-tools.jar echo $(ARGS)
