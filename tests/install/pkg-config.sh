# shellcheck shell=bash disable=SC2154
# cmake --install, then pkg-config from plain C; and what the shared library exports.
# shellcheck source=tests/install/common.sh
source "$root/tests/install/common.sh"

install_and_move
PKG_CONFIG_PATH=$(dirname "$(find "$PWD/prefix" -name colstash.pc)")
export PKG_CONFIG_PATH
cp "$root/examples/persist_count.c" .

# shellcheck disable=SC2046  # the flags are meant to split
cc persist_count.c $(pkg-config --cflags --libs colstash) -o shared
expect "1000000 people" ./shared
# shellcheck disable=SC2046
cc persist_count.c $(pkg-config --static --cflags --libs colstash |
  sed 's/-lcolstash/-l:libcolstash.a/') -o static
expect "1000000 people" ./static

# Every exported function is one of C's, or is of the namespace and named in a public header.
library=$(pkg-config --variable=libdir colstash)/libcolstash.so
nm --dynamic --defined-only --demangle --format=just-symbols "$library" |
  sed -E 's/^(typeinfo( name)?|vtable) for //; s/[[(<].*//' | sort -u >exported
if grep -Ev '^colstash(_|::)' exported; then
  die "the shared library exports those"
fi
grep -rhoE '\w+' prefix/include | sort -u >words
if grep -oE '\w+' exported | sort -u | comm -23 - words | grep .; then
  die "the shared library exports those, which no header declares"
fi
grep -rhoE '\bcolstash_\w+\(' prefix/include/colstash/{c,version.h} | tr -d '(' | sort -u >declared
if comm -23 declared exported | grep -vx colstash_status; then
  die "the shared library lacks those"
fi
