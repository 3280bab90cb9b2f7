# Building, generating and packing.

PINION_GO_BUILD := CGO_ENABLED=0 go build -trimpath -buildvcs=false -ldflags='-s -w'
DIST_BINARIES := $(foreach arch,amd64 arm64,\
	$(addprefix linux-$(arch)/,pinion pinion-node pinion-cluster pinion-agent pinion-runtime pinion-sriov) darwin-$(arch)/pinion)

.PHONY: build generate dist

build: ## Build every command into bin/
	$(PINION_GO_BUILD) -o bin/ ./cmd/... ./internal/lab/pinion-lab

generate: ## Rewrite the module stubs, role specs and docs/variables.md from the Go types
	CGO_ENABLED=0 go run -trimpath ./internal/generate

dist: ## Write the collection tarball, with binaries for amd64 and arm64, to dist/
	mk/dist.sh $(DIST_BINARIES)
