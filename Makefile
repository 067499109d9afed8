# Objects and programs go to $(BUILD). The README lists the targets.
BUILD ?= build
CFLAGS ?= -O2 -g
CORPORA ?= ../shared/corpora
JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
SUBMAKE = $(MAKE) --no-print-directory $(JOBS)

PACKAGES := libuv libcurl libfyaml libxml-2.0 libpcre2-8 zlib libzstd libcrypto libxxhash
WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla \
	-Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings
# Expanded late, because `make demo` and `make test` may have to install pkg-config first.
PUBLIC_FLAGS = -std=c17 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -pthread -Ilib/include \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES)))
LIBS = -pthread -Wl,--as-needed $(shell pkg-config --libs $(PACKAGES)) -lm

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(1)))
programs = $(patsubst %.c,$(BUILD)/%,$(wildcard $(1)))
SOURCES := $(wildcard cmd/*.c lib/*/*.c)
ALL_C := $(SOURCES) $(wildcard tests/*/*.c)
HEADERS := $(wildcard cmd/*.h lib/*/*.h lib/include/*/*.h tests/*/*.h)
SCRIPTS := $(wildcard .ci/* tests/*/*.sh docs/*/*.sh)
TESTS := $(call programs,tests/unit/*.c tests/cli/*.c)
CONFORMANCE := $(call programs,tests/conformance/*.c)

all: $(BUILD)/batchrun

$(BUILD)/batchrun: $(call objects,cmd/*.c) $(BUILD)/libbatchrun.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/libbatchrun.a: $(call objects,lib/*/*.c)
$(BUILD)/libsupport.a: $(call objects,tests/support/*.c)
$(BUILD)/%.a:
	@rm -f $@
	@$(AR) rcs $@ $^

# The command sees only the public headers.
$(BUILD)/obj/lib/%.o: PRIVATE_FLAGS = -Ilib
$(BUILD)/obj/tests/%.o: PRIVATE_FLAGS = -Ilib -Itests -Wno-conversion -Wno-pedantic -Wno-write-strings
$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	@echo "cc $<"
	@$(CC) $(PUBLIC_FLAGS) $(WARNINGS) $(PRIVATE_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/tests/%: $(BUILD)/obj/tests/%.o $(BUILD)/libsupport.a $(BUILD)/libbatchrun.a
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) $(shell pkg-config --libs check)

deps:
	@.ci/deps build test
deps-%:
	@.ci/deps build $*

demo: deps-build
	@+$(SUBMAKE) all
	@tests/support/demo.sh $(BUILD)/batchrun

# `make test ONLY=json` runs the test programs whose names hold "json".
chosen = $(if $(ONLY),$(foreach program,$(1),$(if $(findstring $(ONLY),$(notdir $(program))),$(program))),$(1))
test: deps
	@+$(SUBMAKE) run-tests
run-tests: all $(call chosen,$(TESTS))
	@tests/support/run.sh $(BUILD)/batchrun $(call chosen,$(TESTS))

conformance: deps
	@+$(SUBMAKE) run-conformance
run-conformance: all $(call chosen,$(CONFORMANCE))
	@CORPORA='$(abspath $(CORPORA))' tests/support/run.sh $(BUILD)/batchrun $(call chosen,$(CONFORMANCE))

test-slurm: deps-slurm
	@+$(SUBMAKE) all
	@tests/support/slurm.sh $(BUILD)/batchrun

# The TSan build also takes the portable path in place of the vector one, so both are tested.
sanitize: deps
	@+$(SUBMAKE) run-asan
	@+$(SUBMAKE) run-tsan
run-asan:
	@+$(SUBMAKE) run-tests BUILD=$(BUILD)/asan \
		CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all'
run-tsan:
	@+$(SUBMAKE) run-tests BUILD=$(BUILD)/tsan CFLAGS='-O1 -g -fsanitize=thread -DBR_PORTABLE'

lint: deps-lint
	@clang-format --dry-run --Werror $(ALL_C) $(HEADERS)
	shellcheck -x $(SCRIPTS)
	tests/support/layers.sh
	@+$(SUBMAKE) all BUILD=$(BUILD)/strict CFLAGS='-O2 -Werror'
	@+$(SUBMAKE) -k $(ALL_C:%=$(BUILD)/tidy/%.ok)
$(BUILD)/tidy/%.ok: % $(HEADERS) .clang-tidy
	@mkdir -p $(@D)
	@echo "clang-tidy $<"
	@clang-tidy --quiet $< -- $(PUBLIC_FLAGS) -Ilib -Itests 2>/dev/null
	@touch $@

format:
	@clang-format -i $(ALL_C) $(HEADERS)

bench: deps-bench
	@+$(SUBMAKE) all $(call programs,tests/bench/*.c)
	@tests/bench/run.sh $(BUILD) $(ONLY)

clean:
	rm -rf $(BUILD)

.PHONY: all deps demo test test-slurm run-tests conformance run-conformance sanitize run-asan run-tsan lint \
	format bench clean
.SECONDARY:
-include $(ALL_C:%.c=$(BUILD)/obj/%.d)
