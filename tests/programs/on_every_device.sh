#!/bin/sh
# Usage: on_every_device.sh LIST_DEVICES PROGRAM
set -eu
devices=${KILN_TEST_DEVICES:-$("$1")}
test -n "$devices"
for device in $(echo "$devices" | tr , ' '); do
    echo "on $device"
    KILN_DEVICE=$device "$2" >/dev/null
done
