#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# probe.sh PROBES HEADER COMPILER...: writes the answer to each probe into HEADER.
#
# The probes are compiled twice, to claim that the kernel has all and that it has none. Each must
# fail in exactly one of the two, so a broken compiler or header cannot pass for a missing feature.
set -eu

probes=$1
header=$2
shift 2
trap 'rm -f "$header".*.probe' EXIT
export LC_ALL=C
# The options force compat.h in, which needs the answers. Its include guard keeps it out.
set -- "$@" -DRNIC_COMPAT_H -w -fms-extensions -fdiagnostics-color=never -x c "$probes"

"$@" -fsyntax-only -DCLAIM=1 2>"$header.has.probe" &
"$@" -fsyntax-only -DCLAIM=0 2>"$header.lacks.probe" &
wait
# This stops at a missing header, and leaves Kbuild a whole list of dependencies.
"$@" -E -o /dev/null -DCLAIM=1

refuse() {
	cat "$header.has.probe" "$header.lacks.probe" >&2
	echo "$probes: $1" >&2
	exit 1
}

if grep -h 'error:' "$header.has.probe" "$header.lacks.probe" | grep -qv '^HAVE_'; then
	refuse "there is an error outside the probes"
fi

sed -n 's/^#line 1 "\(HAVE_.*\)"$/\1/p' "$probes" | while read -r name; do
	case $(grep -l "^$name:.* error:" "$header.has.probe" "$header.lacks.probe") in
	"$header.lacks.probe") echo "#define $name 1" ;;
	"$header.has.probe") echo "#define $name 0" ;;
	*) refuse "$name has no answer that this driver knows" ;;
	esac
done >"$header.new.probe"
mv "$header.new.probe" "$header"
