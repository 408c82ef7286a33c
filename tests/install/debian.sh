# shellcheck shell=bash disable=SC2154
# The README's commands on a minimal Debian 12, where no package is there by luck.
# shellcheck source=tests/install/common.sh
source "$root/tests/install/common.sh"

# COLSTASH_DEBIAN_COMMANDS replaces them, and DEBIAN_MIRROR the mirror that debootstrap chooses.
commands=${COLSTASH_DEBIAN_COMMANDS:-./dev run && ./dev run people.csv && ./dev test}
((EUID == 0)) || die "this check makes and enters a root directory, so run it as root"

debootstrap --variant=minbase bookworm debian ${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"} >/dev/null
copy_sources debian/colstash
printf 'id,age\nada,36\nalan,41\n' >debian/colstash/people.csv
# How this machine reaches its package indexes.
for file in /etc/hosts /etc/pip.conf /usr/local/share/ca-certificates/*.crt; do
  if [[ -f $file ]]; then
    cp --parents --dereference "$file" debian
  fi
done
# debootstrap leaves out the updates, without which the headers differ and ccache is of no use.
sources=/etc/apt/sources.list.d/debian.sources
if grep -qs bookworm-security "$sources"; then
  cp --parents "$sources" debian
  rm debian/etc/apt/sources.list
fi
if [[ -n ${PIP_CERT:-} ]]; then
  cp "$PIP_CERT" debian/pip-cert.pem # not under /etc/ssl, which installing Python rewrites
fi

# The compiler's cache is shared, and so is LANG, which is part of its keys.
mkdir debian/{ccache,data}
cache=$(ccache --get-config cache_dir)
mkdir -p "$cache"
export commands cache
# In a namespace of its own, so that the mounts end with it.
# shellcheck disable=SC2016  # the inner shell expands them
unshare --mount bash -euc '
  mount -t proc proc debian/proc
  mount -t tmpfs tmpfs debian/dev/shm
  mount -t devpts -o newinstance,ptmxmode=0666 devpts debian/dev/pts
  mount --bind "$cache" debian/ccache
  if [[ -d ${COLSTASH_TEST_DATA:-} ]]; then
    mount --bind -o ro "$COLSTASH_TEST_DATA" debian/data
  else
    rmdir debian/data
  fi
  exec chroot debian env -i -C /colstash HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin \
    CCACHE_DIR=/ccache COLSTASH_TEST_DATA=/data CI="${CI:-}" ${PIP_CERT:+PIP_CERT=/pip-cert.pem} \
    ${LANG:+LANG="$LANG"} CMAKE_BUILD_PARALLEL_LEVEL="$CMAKE_BUILD_PARALLEL_LEVEL" bash -c "$commands"'
