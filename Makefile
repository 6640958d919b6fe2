BUILD ?= build
CFLAGS ?= -O2 -g
SNAP_CPPFLAGS = -Iinclude -Ilib -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64
SNAP_CFLAGS = -std=c11 -pthread -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes \
	-Wmissing-prototypes -Wformat=2 -Wvla -Wno-missing-field-initializers
SNAP_LIBS = -lz -lxxhash -lcsv -lm

LIB_OBJECTS = $(patsubst %.c,$(BUILD)/%.o,$(wildcard lib/*/*.c))
TOOLS = $(patsubst tools/%.c,$(BUILD)/bin/%,$(wildcard tools/*.c))

all: $(BUILD)/libsnap.a $(TOOLS)

include lib/output/pages.mk tests/node.mk

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(SNAP_CPPFLAGS) $(CPPFLAGS) $(SNAP_CFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/libsnap.a: $(LIB_OBJECTS)
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/bin/%: $(BUILD)/tools/%.o $(BUILD)/libsnap.a
	@mkdir -p $(@D)
	$(CC) $(SNAP_CFLAGS) $(CFLAGS) $(LDFLAGS) $^ $(SNAP_LIBS) -o $@

.SECONDARY:
-include $(wildcard $(BUILD)/lib/*/*.d $(BUILD)/tools/*.d)
