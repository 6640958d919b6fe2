# The README's pictures, from our own recordings.
.PHONY: pictures
pictures: all $(NODE_MODULES)
	@mkdir -p man/pictures
	BUILD=$(BUILD) node tests/browser/screenshot.js man/pictures/page.png
