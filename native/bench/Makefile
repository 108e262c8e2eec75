# Run by `mvn -Pbench compile`, which passes CFLAGS.

BIN = ../../target/bench-bin

all: $(BIN)/floor $(BIN)/load $(BIN)/crowd

$(BIN)/floor: floor.c
$(BIN)/crowd: crowd.c
$(BIN)/load: load.c link.c exchange.c echo.c http.c udp.c broadcast.c lines.c paced.c
$(BIN)/load: LDLIBS = -lssl -lcrypto

$(BIN)/floor $(BIN)/load $(BIN)/crowd: common.c $(wildcard *.h)
	mkdir -p $(BIN)
	$(CC) $(CFLAGS) -o $@ $(filter %.c,$^) $(LDLIBS)
