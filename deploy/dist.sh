#!/bin/sh
# Writes an archive to dist/ for each OS/ARCH given, and a Debian package for each Linux one.
set -eu
umask 022
cd "$(dirname "$0")/.."
case "$*" in *linux/*)
	command -v dpkg-deb >/dev/null || { echo "make dist needs dpkg-deb: apt install dpkg, or brew install dpkg" >&2; exit 1; }
esac
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
rm -rf dist
mkdir dist

# manual copies the docs, and the files of deploy/ that they tell an operator to use.
manual() {
	mkdir -p "$1/deploy"
	cp -R README.md docs "$1"
	cp deploy/Caddyfile deploy/alerts.yml deploy/pokea.service "$1/deploy"
}

archive() {
	folder=pokea_${version}_${GOOS}_$GOARCH
	manual "$work/$folder"
	cp "$work"/bin/* "$work/$folder"
	tar -czf "dist/$folder.tar.gz" -C "$work" --owner 0 --group 0 --numeric-owner "$folder"
}

# pokea finds its supervisor beside the file that the link leads to, so only one name goes on PATH.
deb() {
	root=$work/deb_$GOARCH
	mkdir -p "$root/DEBIAN" "$root/usr/bin" "$root/usr/lib/pokea" "$root/usr/lib/systemd/system" "$root/etc/pokea"
	cp "$work"/bin/* "$root/usr/lib/pokea"
	ln -s ../lib/pokea/pokea "$root/usr/bin/pokea"
	manual "$root/usr/share/doc/pokea"
	install -m 644 deploy/pokea.service "$root/usr/lib/systemd/system"
	install -m 640 deploy/deb/pokea.env "$root/etc/pokea"
	install -m 755 deploy/deb/postinst deploy/deb/prerm deploy/deb/postrm "$root/DEBIAN"
	echo /etc/pokea/pokea.env >"$root/DEBIAN/conffiles"
	# For dpkg, it is "~" that sorts a prerelease before its release.
	sed -e "s/@VERSION@/$(echo "$version" | tr - '~')/" -e "s/@ARCH@/$GOARCH/" -e "s/@SIZE@/$(du -sk "$root" | cut -f1)/" \
		deploy/deb/control >"$root/DEBIAN/control"
	dpkg-deb -Zgzip --root-owner-group --build "$root" "dist/pokea_${version}_$GOARCH.deb" >/dev/null
}

for target; do
	echo "Building $target"
	GOOS=${target%/*} GOARCH=${target#*/}
	GOOS=$GOOS GOARCH=$GOARCH CGO_ENABLED=0 go build -trimpath -buildvcs=true -ldflags '-s -w' -o "$work/bin/" \
		./cmd/pokea github.com/fergusstrange/embedded-postgres/v2/cmd/embedded-postgres
	version=$(go version -m "$work/bin/pokea" | awk '$1 == "mod" && sub(/^v/, "", $3) { print $3 }')
	[ -n "$version" ] || { echo "make dist takes the version from git: run it in a clone" >&2; exit 1; }
	archive
	if [ "$GOOS" = linux ]; then deb; fi
done
cd dist
if command -v sha256sum >/dev/null; then sha256sum pokea_*; else shasum -a 256 pokea_*; fi | tee SHA256SUMS
