#!/bin/sh
# Written by Pinion, and replaced by the Multus pod. Until then, pods wait and none starts without its networks.
case "$CNI_COMMAND" in
VERSION) echo '{"cniVersion":"1.0.0","supportedVersions":["0.1.0","0.2.0","0.3.0","0.3.1","0.4.0","1.0.0","1.1.0"]}' ;;
DEL | GC) ;;
*)
	echo '{"cniVersion":"1.0.0","code":11,"msg":"the Multus pod has not started on this node yet"}'
	exit 1
	;;
esac
