# Goals: all demo test corpus lint format fuzz bench completions pictures install uninstall dist static clean.
# `make setup GOAL...` first installs what those goals need. CC, CFLAGS, CPPFLAGS and LDFLAGS are yours to set.
BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
VERSION := $(shell sed -n 's/.*define SNAP_VERSION "\(.*\)"/\1/p' include/snap/version.h)

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.SUFFIXES:

ifneq ($(filter setup,$(MAKECMDGOALS)),)

# The other goals run in a second make, which starts after the packages are there and so finds them.
GOALS := $(filter-out setup,$(MAKECMDGOALS))
.PHONY: setup $(GOALS)
setup:
	@sh tools/setup.sh $(GOALS)
	$(if $(GOALS),@$(MAKE) --no-print-directory $(GOALS))
$(GOALS): setup
	@:

else

SNAP_CPPFLAGS = -Iinclude -Ilib -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64
SNAP_CFLAGS = -std=c11 -pthread -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes \
	-Wmissing-prototypes -Wformat=2 -Wvla -Wno-missing-field-initializers $(WERROR)
SNAP_LIBS = -lz -lxxhash -lcsv -lm
COMPILE = $(CC) $(SNAP_CPPFLAGS) $(CPPFLAGS) $(SNAP_CFLAGS) $(CFLAGS)
LINK = $(CC) -pthread $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o %.a,$^) $(call libraries_of,$(@F)) $(SNAP_LIBS) \
	$(LDLIBS)
# Commands are shown with V=1. Otherwise a line that starts with $(SHOW) prints its target.
SHOW = $(if $(V),mkdir -p $(@D) &&,@mkdir -p $(@D) && $(if $(findstring s,$(firstword -$(MAKEFLAGS))),,echo '  $@' &&))

# Optional libraries. Without one, or with WITHOUT=NAME, its tools and the files *_NAME.c are left out.
OPTIONAL = sqlite jsonc zip
sqlite_TOOLS = snap-sqlite
sqlite_HEADER = sqlite3.h
sqlite_LIBS = -lsqlite3
jsonc_TOOLS = snap-unjson snap-mcp
jsonc_HEADER = json-c/json.h
jsonc_LIBS = -ljson-c
zip_TOOLS = snap-model
zip_HEADER = zip.h
zip_LIBS = -lzip

links = $(shell echo 'int main(void) { return 0; }' | $(CC) $(CPPFLAGS) $(LDFLAGS) -include $($1_HEADER) \
	-x c - $($1_LIBS) -o /dev/null 2>/dev/null && echo $1)
FOUND := $(foreach name,$(filter-out $(WITHOUT),$(OPTIONAL)),$(call links,$(name)))
MISSING := $(filter-out $(FOUND),$(OPTIONAL))
LEFT_OUT = $(foreach name,$(MISSING),%_$(name).c $($(name)_TOOLS:%=tools/%.c))
sources = $(filter-out $(LEFT_OUT),$(sort $(wildcard $1)))
libraries_of = $(foreach name,$(FOUND),$(if $(filter $($(name)_TOOLS) %_$(name),$1),$($(name)_LIBS)))

LIB_OBJECTS = $(patsubst %.c,$(BUILD)/%.o,$(call sources,lib/*/*.c))
TOOL_NAMES = $(patsubst tools/%.c,%,$(call sources,tools/*.c))
TOOLS = $(TOOL_NAMES:%=$(BUILD)/bin/%)

.PHONY: all demo clean FORCE
all: $(BUILD)/libsnap.a $(TOOLS)
	@$(foreach name,$(MISSING),echo 'Skipped $($(name)_TOOLS): $($(name)_LIBS) is missing; see `make setup`.';) :

include lib/output/pages.mk tests/tests.mk tests/node.mk tools/install.mk tools/pictures.mk

$(BUILD)/%.o: %.c
	$(SHOW) $(COMPILE) -MMD -MP -c $< -o $@

# Changes when a source file comes or goes, which no file's time shows.
$(BUILD)/objects: FORCE
	@mkdir -p $(@D) && echo '$(LIB_OBJECTS)' | cmp -s - $@ || echo '$(LIB_OBJECTS)' >$@

$(BUILD)/libsnap.a: $(LIB_OBJECTS) $(BUILD)/objects
	$(SHOW) rm -f $@ && $(AR) rcs $@ $(LIB_OBJECTS)

$(BUILD)/bin/%: $(BUILD)/tools/%.o $(BUILD)/libsnap.a
	$(SHOW) $(LINK)

demo: export PATH := $(abspath $(BUILD))/bin:$(PATH)
demo: all
	snap-unpickle tests/data/lm.pickle.gz | snap-replay | snap-peak -f table
	@echo
	snap-stacks --by category -f table tests/data/lm.pickle.gz
	@echo
	@echo 'The tools are in $(BUILD)/bin. `make install` puts them and their manual under $(PREFIX).'

clean:
	rm -rf $(BUILD)

-include $(wildcard $(BUILD)/lib/*/*.d $(BUILD)/tools/*.d $(BUILD)/tests/*/*.d)

endif
