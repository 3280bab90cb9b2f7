.DEFAULT_GOAL := help

# One setting for every build, so that the commands, the tests and the lab's parts share compiled packages.
export CGO_ENABLED := 0
export GOFLAGS += -trimpath

# Go would replay a cached result, a skip too, after a change to a program or a file outside the module.
GO_TEST := go test -count=1 $(TESTFLAGS)
SUITE = $(GO_TEST) -v -timeout 8h
TAGS := ansible,boot,lab,vm,lifecycle,drills,bench,conformance

include mk/build.mk

.PHONY: help demo lab-ready test test-unit test-ansible test-boot test-lab test-vm test-lifecycle drills conformance bench lint clean

help: ## List the targets
	@awk -F':.*## ' '/^[a-z-]+:.*## / {printf "  make %-16s%s\n", $$1, $$2}' $(MAKEFILE_LIST)

demo: lab-ready ## Build a three-node cluster in the lab, and show what its pods see (root)
	demo/run.sh

# This says what is missing where a machine cannot run the lab.
lab-ready: build
	bin/pinion-lab prepare

test: test-unit test-ansible test-boot test-lab ## Run the unit, module, playbook, bootloader and lab tests (root)

test-unit: ## Run the tests that need no root
	$(GO_TEST) ./...

test-ansible: lab-ready
	PATH="$$(bin/pinion-lab tools):$$PATH" $(GO_TEST) -timeout 30m -tags ansible ./test/ansible

test-boot: lab-ready
	$(GO_TEST) -tags boot ./test/boot

test-lab: lab-ready
	$(SUITE) -tags lab ./test/e2e

test-vm: lab-ready ## Test CPU isolation on a real kernel, in a QEMU guest (root, slow)
	$(SUITE) -tags vm ./test/e2e

test-lifecycle: lab-ready ## Test adoption, upgrades, engine changes, removal and restore (root, slow)
	$(SUITE) -tags lifecycle ./test/e2e

drills: lab-ready ## Break things in the lab, and check what holds (root, slow)
	$(SUITE) -tags drills ./test/e2e

conformance: lab-ready ## Run upstream's conformance tests of sig-node and sig-network on an isolated cluster (root, slow)
	$(SUITE) -tags conformance ./test/e2e

bench: lab-ready ## Run the benchmarks (root, slow)
	$(SUITE) -tags bench -run '^$$' -bench . -benchtime 1x -p 1 ./test/...

# golangci-lint's shared cache replays another checkout's findings, and looks there for their nolint comments.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/.golangci-cache
lint: ## Run go vet, golangci-lint, ansible-lint, ruff and mypy, which must be on PATH
	go vet -tags $(TAGS) ./...
	for tag in $$(echo $(TAGS) | tr , ' '); do go vet -tags $$tag ./test/... || exit; done
	GOOS=darwin go build -trimpath -o /dev/null ./cmd/pinion
	golangci-lint run
	ansible-lint --offline
	ruff check .
	ruff format --check .
	mypy

clean: ## Remove what the build wrote
	rm -rf bin dist plugins/bin
