# The checks that need Node.
NODE_MODULES = tests/node_modules/.package-lock.json
NODE_BIN = tests/node_modules/.bin
NODE_SOURCES = $(PAGE_SOURCES) $(wildcard tests/*.js tests/*/*.js)
PRETTIER = $(NODE_BIN)/prettier --print-width 110 --tab-width 4 --log-level warn

.PHONY: test-node corpus-node lint-node format-node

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

# The page's figures against the tools', on other people's files.
PAGE_CORPUS = cs336-training-22k 3gpu-expandable-oom private-pools-pending-free 10streams-no-time \
	npu-two-devices-merged legacy-history-oom-observer synthetic-mosaic-fixture lm-ring-wrapped-expandable
corpus: corpus-node
corpus-node: all $(NODE_MODULES)
	BUILD=$(BUILD) node tests/browser/figures.test.js $(PAGE_CORPUS:%=$(or $(SNAP_CORPUS),../shared/snapshots)/*/%.pickle.gz)

bench: $(NODE_MODULES)
