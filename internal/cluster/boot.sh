#!/bin/sh
# A node's main process, on the official image and on ours, at every start.
set -eu
cd "$HOME"

(
	umask 077
	rm -f .erlang.cookie
	printf %s "$QUORUMGATE_COOKIE" >.erlang.cookie
	printf '%s\n' "$QUORUMGATE_ADVANCED" >"$RABBITMQ_ADVANCED_CONFIG_FILE"
)
printf '%s\n' "$QUORUMGATE_INETRC" >"$ERL_INETRC"
[ -e "$RABBITMQ_ENABLED_PLUGINS_FILE" ] || echo '[rabbitmq_management].' >"$RABBITMQ_ENABLED_PLUGINS_FILE"
if [ -n "$QUORUMGATE_CONF" ]; then
	mkdir -p /etc/rabbitmq/conf.d
	printf '%s\n' "$QUORUMGATE_CONF" >/etc/rabbitmq/conf.d/90-quorumgate.conf
fi

# On a plain Debian image, the rabbitmq-server on PATH is a wrapper that hides the log.
server=$(readlink -f "$(PATH=/usr/lib/rabbitmq/bin:$PATH command -v rabbitmq-server)")
erl=$(readlink -f "$(command -v erl)")
plugins=${server%/sbin/*}/plugins
otp=${erl%/bin/*}

# The broker looks for each of 900 modules in 80 folders, one open() at a time,
# which is half the cost of a boot. One folder of links, searched first, ends that.
if [ -z "${RABBITMQ_PLUGINS_DIR:-}" ]; then
	index=/dev/shm/quorumgate/modules/ebin
	mkdir -p "$index"
	ln -sf "$otp"/lib/*/ebin/*.beam "$index"
	ln -sf "$plugins"/*/ebin/*.beam "$index"
	export RABBITMQ_PLUGINS_DIR="/dev/shm/quorumgate:$plugins"
fi

# Khepri came with 3.13, and so did a way of joining that lets nodes boot side by side.
ls -d "$plugins"/khepri-* >/dev/null 2>&1 || : >joins-under-lock

# Or else the broker starts a whole Erlang VM only to start this.
"$otp/bin/epmd" -daemon

# Several nodes share few cores: one scheduler each, bound to none, and never spinning.
export ERL_FLAGS='+S 1:1 +sbwt none +sbwtdcpu none +sbwtdio none' RABBITMQ_SCHEDULER_BIND_TYPE=u
export RABBITMQ_LOGS=- RABBITMQ_LOG=-color ERL_CRASH_DUMP_SECONDS=0
# With this the script execs the VM, which so gets our signals itself.
export RUNNING_UNDER_SYSTEMD=true
exec "$server"
