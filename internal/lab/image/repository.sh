# mmdebstrap hook: fill $LAB_REPOSITORY with $LAB_OFFERED and whatever of their
# dependencies the root file system in $1 lacks, and sign it with a throwaway key.
set -eu

mkdir -p "$LAB_REPOSITORY/partial"
cd "$LAB_REPOSITORY"
# shellcheck disable=SC2086 # a list of package names
APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get --yes --download-only --no-install-recommends \
	-o APT::Sandbox::User=root -o Dir::Cache::archives="$LAB_REPOSITORY" install $LAB_OFFERED
rm -rf partial lock

# apt leaves percent signs in file names, and those do not survive a URL.
for deb in *%*; do mv "$deb" "$(echo "$deb" | sed 's/%../_/g')"; done

apt-ftparchive packages . >Packages
apt-ftparchive -o APT::FTPArchive::Release::Origin=pinion-lab release . >../Release
mv ../Release Release

GNUPGHOME=$(mktemp -d)
export GNUPGHOME
trap 'gpgconf --kill all; rm -rf "$GNUPGHOME"' EXIT
gpg --batch --passphrase '' --quick-generate-key 'Pinion lab' ed25519 sign never
gpg --batch --digest-algo SHA512 --clearsign --output InRelease Release
gpg --export >key.gpg
