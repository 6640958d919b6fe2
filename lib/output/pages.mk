# Each lib/output/NAME/main.js is a page, whose script and style go into the library.
PAGES = $(patsubst lib/output/%/main.js,%,$(wildcard lib/output/*/main.js))
PAGE_SOURCES = $(wildcard lib/output/*/*.js lib/output/*/*.css)
LIB_OBJECTS += $(PAGES:%=$(BUILD)/pages/%_assets.o)

$(BUILD)/pages/%_assets.c: lib/output/embed.sh $(PAGE_SOURCES)
	$(SHOW) sh lib/output/embed.sh lib/output/$* >$@.tmp && mv $@.tmp $@

$(BUILD)/pages/%.o: $(BUILD)/pages/%.c include/snap/page.h
	$(SHOW) $(COMPILE) -c $< -o $@
