# Objects and programs go to $(BUILD). The README lists the targets.
BUILD ?= build
CFLAGS ?= -O2 -g
CORPORA ?= ../shared/corpora
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
ZSHDIR ?= $(DATADIR)/zsh/site-functions
LDCONFIG ?= ldconfig
JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
SUBMAKE = $(MAKE) --no-print-directory $(JOBS)

VERSION := $(shell sed -n 's/.*BR_VERSION "\(.*\)"/\1/p' lib/include/batchrun.h)
# Before 1.0, each minor version may change the library's binary interface.
SONAME := libbatchrun.so.$(basename $(VERSION))

# Libraries that are loaded on first use are not linked into the product.
LOADED := libcurl libarchive libisal
LINKED := libuv libfyaml libxml-2.0 libpcre2-8 libzstd liblzma libcrypto libxxhash
PACKAGES := $(LINKED) $(LOADED)
WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla \
	-Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings
# New libxml2 marks members of its parser as deprecated, but Debian's has no calls in their place.
# Expanded late, because `make demo` and `make test` may have to install pkg-config first.
PUBLIC_FLAGS = -std=c17 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DXML_DEPRECATED_MEMBER= -pthread -Ilib/include \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES)))
LIBS = -pthread -Wl,--as-needed $(shell pkg-config --libs $(PACKAGES)) -lm

objects = $(patsubst %.c,$(BUILD)/objects/%.o,$(wildcard $(1)))
programs = $(patsubst %.c,$(BUILD)/%,$(wildcard $(1)))
LIBRARY := $(wildcard lib/*/*.c lib/*/*/*.c)
SOURCES := $(wildcard cmd/*.c cmd/*/*.c) $(LIBRARY)
ALL_C := $(SOURCES) $(wildcard tests/*/*.c)
HEADERS := $(wildcard cmd/*.h cmd/*/*.h lib/*/*.h lib/*/*/*.h tests/*/*.h)
SCRIPTS := $(wildcard .ci/* tests/*/*.sh docs/*/*.sh)
CONSUMERS := $(call programs,tests/cli/*_consumer_test.c)
TESTS := $(filter-out $(CONSUMERS),$(call programs,tests/unit/*.c tests/cli/*.c))
CONFORMANCE := $(call programs,tests/conformance/*.c)
MANUALS := $(addprefix $(BUILD)/manual/,batchrun.1 batchrun.bash _batchrun batchrun.fish options.md)

all: $(BUILD)/batchrun $(BUILD)/$(SONAME) $(MANUALS)

$(BUILD)/batchrun: $(call objects,cmd/*.c) $(BUILD)/libbatchrun.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/libbatchrun.a: $(call objects,$(LIBRARY))
$(BUILD)/libsupport.a: $(call objects,tests/support/*.c)
$(BUILD)/%.a:
	@rm -f $@
	@$(AR) rcs $@ $^

# Public names are br_x and internal ones br__x. An abandoned thread may still be running in the
# library, so it is never unloaded.
$(BUILD)/$(SONAME): $(call objects,$(LIBRARY))
	@echo '{ global: br_[a-z]*; local: *; };' >$(BUILD)/exports.map
	@$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $^ $(LIBS) \
		-Wl,-soname,$(SONAME),--version-script,$(BUILD)/exports.map,-z,nodelete

$(BUILD)/make-manual: $(call objects,cmd/manual/*.c cmd/help.c cmd/options.c cmd/values.c) $(BUILD)/libbatchrun.a
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)
# See tests/support/run.sh for why a sanitized program is started through setarch.
LAUNCHER = $(if $(findstring -fsanitize,$(CFLAGS)),$(shell setarch -R true 2>/dev/null && echo setarch -R))
$(MANUALS): $(BUILD)/make-manual
	@mkdir -p $(@D)
	@$(LAUNCHER) $< $(@F) >$@
docs: $(BUILD)/manual/options.md
	cp $< docs/reference/options.md

# The command sees only the public headers.
$(BUILD)/objects/lib/%.o: PRIVATE_FLAGS = -Ilib -fPIC -fno-semantic-interposition
$(BUILD)/objects/lib/report/html.o: lib/report/page.html
$(BUILD)/objects/tests/%.o: PRIVATE_FLAGS = -Ilib -Itests -Wno-conversion -Wno-pedantic -Wno-write-strings \
	-Wno-missing-field-initializers $(if $(findstring clang,$(CC)),-Wno-string-concatenation)
$(BUILD)/objects/%.o: %.c
	@mkdir -p $(@D)
	@echo "cc $<"
	@$(CC) $(PUBLIC_FLAGS) $(WARNINGS) $(PRIVATE_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/tests/%: $(BUILD)/objects/tests/%.o $(BUILD)/libsupport.a $(BUILD)/libbatchrun.a
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) $(shell pkg-config --libs check)

INSTALLED := $(BINDIR)/batchrun $(DATADIR)/man/man1/batchrun.1 $(ZSHDIR)/_batchrun \
	$(DATADIR)/bash-completion/completions/batchrun $(DATADIR)/fish/vendor_completions.d/batchrun.fish \
	$(addprefix $(LIBDIR)/,libbatchrun.a libbatchrun.so $(SONAME) pkgconfig/batchrun.pc) \
	$(patsubst lib/include/%,$(INCLUDEDIR)/%,$(wildcard lib/include/*.h lib/include/*/*.h))
refresh_loader = $(if $(DESTDIR),,[ "$$(id -u)" != 0 ] || $(LDCONFIG))

install:
	@+$(SUBMAKE) all
	install -D -m 755 -t '$(DESTDIR)$(BINDIR)' $(BUILD)/batchrun
	install -D -m 644 -t '$(DESTDIR)$(LIBDIR)' $(BUILD)/libbatchrun.a $(BUILD)/$(SONAME)
	ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libbatchrun.so'
	install -D -m 644 -t '$(DESTDIR)$(INCLUDEDIR)' lib/include/batchrun.h
	install -D -m 644 -t '$(DESTDIR)$(INCLUDEDIR)/batchrun' lib/include/batchrun/*.h
	install -D -m 644 -t '$(DESTDIR)$(DATADIR)/man/man1' $(BUILD)/manual/batchrun.1
	install -D -m 644 $(BUILD)/manual/batchrun.bash '$(DESTDIR)$(DATADIR)/bash-completion/completions/batchrun'
	install -D -m 644 -t '$(DESTDIR)$(ZSHDIR)' $(BUILD)/manual/_batchrun
	install -D -m 644 -t '$(DESTDIR)$(DATADIR)/fish/vendor_completions.d' $(BUILD)/manual/batchrun.fish
	@printf '%s\n' 'Name: batchrun' 'Description: Runs one job over many items, N at a time' \
		'Version: $(VERSION)' 'Requires: libuv' 'Cflags: -I$(INCLUDEDIR) -D_DEFAULT_SOURCE' \
		'Libs: -L$(LIBDIR) -lbatchrun' \
		'Libs.private: $(shell pkg-config --libs $(filter-out libuv,$(LINKED))) -lm' | \
		install -D -m 644 /dev/stdin '$(DESTDIR)$(LIBDIR)/pkgconfig/batchrun.pc'
	@$(refresh_loader)

uninstall:
	rm -f $(foreach file,$(INSTALLED),'$(DESTDIR)$(file)')
	@rmdir '$(DESTDIR)$(INCLUDEDIR)/batchrun' 2>/dev/null || true
	@$(refresh_loader)

deb: deps-deb
	@+MAKE='$(MAKE)' .ci/deb $(BUILD) $(VERSION)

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

# These need Chromium, Prometheus and more shells, so `make test` leaves them out.
test-consumers: deps-consumers
	@+$(SUBMAKE) all $(CONSUMERS)
	@tests/support/run.sh $(BUILD)/batchrun $(call chosen,$(CONSUMERS))

# Builds the first release from the history, resumes its journals and runs its manual's commands.
RELEASED := a6dc24f
UPGRADE_TESTS := $(call programs,tests/upgrade/*.c)
test-upgrade: deps
	@+$(SUBMAKE) all $(UPGRADE_TESTS)
	@+MAKE='$(MAKE)' tests/upgrade/run.sh $(BUILD) $(RELEASED) $(call chosen,$(UPGRADE_TESTS))

test-newest: deps deps-fuzz
	@+MAKE='$(MAKE)' tests/support/newest.sh $(BUILD)/newest

# Installs the package on this machine, and removes it again.
INSTALL_TESTS := $(call programs,tests/cli/docs_test.c tests/cli/everyday_test.c)
test-install: deps deps-deb
	@+$(SUBMAKE) $(INSTALL_TESTS)
	@tests/support/installed.sh $(INSTALL_TESTS)

# Installs PouchDB and json-server with npm, below $(BUILD).
test-servers: deps-servers
	@+$(SUBMAKE) all
	@tests/support/servers.sh $(BUILD)/batchrun $(BUILD)/servers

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

fuzz: deps-fuzz
	@+MAKE='$(MAKE)' tests/fuzz/run.sh $(BUILD) $(ONLY)

bench: deps-bench
	@+$(SUBMAKE) all $(call programs,tests/bench/*.c)
	@CORPORA='$(abspath $(CORPORA))' tests/bench/run.sh $(BUILD) $(ONLY)

clean:
	rm -rf $(BUILD)

.PHONY: all docs install uninstall deb deps demo test run-tests conformance run-conformance \
	test-consumers test-upgrade test-newest test-install test-servers test-slurm sanitize run-asan run-tsan lint format fuzz bench clean
.DELETE_ON_ERROR:
.SECONDARY:
-include $(ALL_C:%.c=$(BUILD)/objects/%.d)
