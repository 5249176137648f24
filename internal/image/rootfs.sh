#!/bin/sh
# Writes ./rootfs.tar: the Debian suite $1 with RabbitMQ, laid out like the
# official image. Nothing is installed on the host. "I: " starts a progress line.
set -eu
suite=$1

if ! command -v apt-get >/dev/null; then
	echo "building needs a host with apt, such as Debian"
	exit 1
fi

echo "I: fetching mmdebstrap..."
chmod 755 .
mkdir -p lists/partial cache/archives/partial
apt() { apt-get -qq -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD/cache" "$@"; }
# One broken source fails the update. If it was the one we need, the download says so.
apt update || true
apt download mmdebstrap
dpkg -x mmdebstrap_*.deb tool

# mmdebstrap reads none of the host's apt settings, so pass on its mirror, proxy and date checks.
# shellcheck disable=SC2016 # apt expands this
mirror=$(apt indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
apt-config dump Acquire | grep -iE '^Acquire::(Check-Valid-Until|Check-Date|https?::Proxy)' >apt.conf || true

layout='ln -s /usr/lib/rabbitmq/lib/rabbitmq_server-* /opt/rabbitmq &&
	install -d -o rabbitmq -g rabbitmq /etc/rabbitmq/conf.d &&
	rm -f /var/lib/rabbitmq/.erlang.cookie /etc/rabbitmq/rabbitmq-env.conf'

# In unshare mode its mounts end with it, however it ends.
TMPDIR=$PWD exec perl tool/usr/bin/mmdebstrap --mode=unshare --variant=minbase --include=rabbitmq-server \
	--aptopt="$PWD/apt.conf" --customize-hook="chroot \"\$1\" sh -c '$layout'" \
	"$suite" rootfs.tar ${mirror:+"$mirror"}
