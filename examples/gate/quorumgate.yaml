# From this folder: ../../ci/gate.sh gate
versions: [4.3, 4.0]
scenarios: [verify, leader-kill, all-crash, control-classic]
definitions: ../definitions/mended.json
