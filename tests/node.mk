# The checks that need Node.
NODE_MODULES = tests/node_modules/.package-lock.json
NODE_BIN = tests/node_modules/.bin
NODE_SOURCES = $(PAGE_SOURCES) $(wildcard tests/*.js tests/*/*.js)
PRETTIER = $(NODE_BIN)/prettier --print-width 110 --tab-width 4 --log-level warn

.PHONY: test-node lint-node format-node

$(NODE_MODULES): tests/package.json tests/package-lock.json
	cd tests && npm ci --no-audit --no-fund --ignore-scripts

test-node: all $(NODE_MODULES)
	BUILD=$(BUILD) node --test $(wildcard tests/*/*.test.js)

lint-node: $(NODE_MODULES)
	$(PRETTIER) --check $(NODE_SOURCES)
	$(NODE_BIN)/eslint -c tests/eslint.config.js $(filter %.js,$(NODE_SOURCES))
	$(NODE_BIN)/tsc -p tests

format-node: $(NODE_MODULES)
	$(PRETTIER) --write $(NODE_SOURCES)
