#!/usr/bin/env bash
# Runs a command beside three Docker daemons in a swarm of their own, with QG_HOSTS and the host commands set:
#
#     QG_IMAGE=rabbitmq:4.3-management ci/swarm.sh ./quorumgate scenario host-loss
#
# All of it lives in namespaces with no way out, which go when the command ends.
# It needs root, dockerd and iproute2. The machine's own daemon only lends QG_IMAGE.
set -euo pipefail

if [[ $$ != 1 || ${1:-} != --inside ]]; then
	: "${QG_IMAGE:?name a local broker image}" "${1:?name a command}"
	SWARM_DIR=$(mktemp -d /var/tmp/quorumgate-swarm.XXXXXX)
	export SWARM_DIR
	clean_up() {
		kill -KILL "$inside" 2>/dev/null || true
		wait || true
		# The kernel takes a moment to end the last process of a namespace, and a frozen one must thaw first.
		for _ in {1..100}; do
			groups=$(find /sys/fs/cgroup -maxdepth 2 -name "${SWARM_DIR##*/}")
			[[ $groups ]] || break
			# shellcheck disable=SC2086
			find $groups -name freezer.state -exec sh -c 'echo THAWED >"$0"' {} ';' -o -depth -type d -exec rmdir {} ';' 2>/dev/null || true
			sleep 0.1
		done
		rm -rf "$SWARM_DIR"
	}
	trap clean_up EXIT
	# SWARM_PID is for nsenter, from outside.
	bash -c 'SWARM_PID=$$ exec unshare --net --pid --mount-proc --propagation slave --fork --kill-child bash "$@"' - "$0" --inside "$@" <&0 &
	inside=$!
	wait "$inside"
	exit
fi

shift
driver=$(docker info --format '{{.Driver}}')
ip link set lo up
ip link add hub type bridge
ip address add 10.232.0.254/24 dev hub
ip link set hub up
echo '{}' >"$SWARM_DIR/daemon.json"

hosts=()
for n in 1 2 3; do
	hosts+=("tcp://10.232.0.$n:2375")
	unshare --net --uts --mount --propagation slave bash -ec '
		ip link add eth0 type veth peer name "host$0" netns 1
		nsenter --target 1 --net ip link set "host$0" master hub up
		ip address add "10.232.0.$0/24" dev eth0
		ip link set lo up
		ip link set eth0 up
		hostname "host$0"
		mount -t tmpfs none /run
		exec dockerd --config-file "$SWARM_DIR/daemon.json" --data-root "$SWARM_DIR/$0" --storage-driver "$1" --bridge none \
			--exec-opt native.cgroupdriver=cgroupfs --cgroup-parent "/${SWARM_DIR##*/}/$0" --tls=false -H "$2" -H unix:///var/run/docker.sock
	' "$n" "$driver" "${hosts[-1]}" >"$SWARM_DIR/$n.log" 2>&1 </dev/null &
done
for host in "${hosts[@]}"; do
	until docker -H "$host" info >/dev/null 2>&1; do
		if ((SECONDS > 120)); then
			tail "$SWARM_DIR"/*.log >&2
			exit 1
		fi
		sleep 0.2
	done
done

docker -H "${hosts[0]}" swarm init --advertise-addr 10.232.0.1 >/dev/null
token=$(docker -H "${hosts[0]}" swarm join-token --quiet worker)
for host in "${hosts[@]:1}"; do
	docker -H "$host" swarm join --token "$token" 10.232.0.1:2377 >/dev/null
done
docker save "$QG_IMAGE" | docker -H "${hosts[0]}" load --quiet >/dev/null

link='host=${QUORUMGATE_HOST%:*}; ip link set "host${host##*.}"'
QG_HOSTS=${hosts[*]} QG_HOST_CUT="$link down" QG_HOST_RESTORE="$link up" "$@"
