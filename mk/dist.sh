#!/bin/sh
# Packs the collection with the binaries named as OS-ARCH/NAME.
# ansible-galaxy packs whatever lies in the tree, so it is given a copy that holds only the product.
set -eu
cd "$(dirname "$0")/.."
command -v ansible-galaxy >/dev/null || { echo "make dist needs ansible-galaxy: install ansible-core" >&2; exit 1; }

# Ansible's own Python is new enough, and may be the only one.
python=$(ansible-galaxy --version </dev/null 2>&1 | sed -n 's/^ *python version = .*(\(.*\))$/\1/p')
"${python:-python3}" plugins/plugin_utils/binaries.py "$@"

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
{
	printf '%s\n' galaxy.yml go.mod go.sum LICENSE
	ls README.md CHANGELOG.md 2>/dev/null || true
	# Every source file goes in, since the binaries are accepted only beside the sources that made them.
	find cmd pkg -type f ! -name '.*' ! -name '*_test.go' ! -path '*/testdata/*'
	find docs examples meta playbooks plugins roles -type f ! -path 'plugins/bin/*' ! -path '*/group_vars/*' ! -path '*/host_vars/*' \
		\( -name '*.yml' -o -name '*.yaml' -o -name '*.md' -o -name '*.py' -o -name '*.svg' -o -name modules.json -o -name COPYING \)
	for binary; do printf 'plugins/bin/%s\nplugins/bin/%s.json\n' "$binary" "$binary"; done
} >"$stage/files"
mkdir "$stage/collection"
tar -cf "$stage/files.tar" -T "$stage/files"
tar -xf "$stage/files.tar" -C "$stage/collection"
ansible-galaxy collection build --force --output-path "${DIST:-dist}" "$stage/collection"
