# The libonenio.so in one-nio's jar needs glibc 2.38, so the benchmarks build it from its sources, with its own options.
bench: target/one-nio/libonenio.so
target/one-nio/libonenio.so:
	$(MVN) -q -Pbench dependency:unpack -Dartifact=ru.odnoklassniki:one-nio:2.2.0:jar:sources -DoutputDirectory=$(@D)/src -Dmdep.overWriteReleases
	gcc -D_GNU_SOURCE -O3 -fno-omit-frame-pointer -momit-leaf-frame-pointer -w -fPIC -shared "-I$(JDK)/include" "-I$(JDK)/include/linux" -o $@ $(@D)/src/one/nio/*/native/*.c -ldl -lrt
