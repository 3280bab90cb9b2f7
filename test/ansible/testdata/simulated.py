"""A connection to a host that does not exist. It answers every module as a node would, and runs nothing."""

import datetime
import json
import os
import re
import time

from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.connection import ConnectionBase
from ansible_collections.pinion.cluster.plugins.plugin_utils.records import (
    MODULE_RECORDS,
    Records,
)

DOCUMENTATION = """
name: simulated
short_description: Answer Pinion's modules with no host
description: Each call's host, module and size are appended to the file that SIMULATED_LOG names.
  A host is a converged node, unless SIMULATED_BARE or SIMULATED_PENDING lists it, or says all.
  SIMULATED_FAILING lists the calls that fail, each as HOST:MODULE, and SIMULATED_DOWN the hosts that are down.
  SIMULATED_STUCK lists calls that take a minute.
author: Pinion
"""

ENGINE = {"name": "containerd", "configured": "containerd", "version": "2.3.4"}


def listed(variable, host):
    return not {host, "all"}.isdisjoint(os.environ.get(variable, "").split())


def answer(module, arguments):
    host = arguments.get("name", arguments["_pinion_host"])
    joined = not listed("SIMULATED_BARE", host)
    multus = {"host/multus": {"node": host, "engine": "containerd"}}
    if listed("SIMULATED_FAILING", f"{host}:{module}"):
        return {"failed": True, "msg": "a simulated fault", "warnings": ["a warning"]}
    if listed("SIMULATED_STUCK", f"{host}:{module}"):
        time.sleep(60)
    if module == "preflight":
        settings = Records(MODULE_RECORDS, host).get("host/settings")
        facts = {
            "hostname": host,
            "node_name": host,
            "machine_id": host,
            "arch": "amd64",
            "time": datetime.datetime.now(datetime.timezone.utc).isoformat(),
            "engine": ENGINE,
            "joined": joined,
            "built": joined,
            "control_plane": joined and host.startswith("cp"),
            "node_ip": settings["ip"],
        }
        return {"_pinion_save": {"all/facts": {host: facts}}}
    if module == "cluster_state":
        known = Records(MODULE_RECORDS, host).read(["all/facts"], None)
        nodes = {
            name: {
                "control_plane": facts["control_plane"],
                "ip": facts["node_ip"],
                "version": "v1.34.3",
            }
            for name, facts in json.loads(known)["all/facts"].items()
            if facts["joined"]
        }
        return {"_pinion_save": {"run/cluster": {"version": "1.34.3", "nodes": nodes}}}
    if module == "node_setup":
        waits = listed("SIMULATED_PENDING", host) and not arguments.get("drained")
        status = {"engine": ENGINE, "joined": joined, "multus_settled": joined}
        status["pending"] = ["a change"] if waits else []
        saved = {"host/status": status} | (multus if joined else {})
        return {"reboot": False, "_pinion_save": saved}
    return {
        "multus_node": {"_pinion_save": multus},
        "multus": {"pending": False},
        "node_drain": {"_pinion_say": ["to be drained"] * ("preview" in arguments)},
        "verify": {"verified": []},
        "summary": {
            "_pinion_show": "simulated summary",
            "_pinion_save": {"run/unfinished": []},
        },
    }.get(module, {})


class Connection(ConnectionBase):
    transport = "simulated"
    has_pipelining = True

    def _connect(self):
        return self

    def exec_command(self, cmd, in_data=None, sudoable=True):
        if listed("SIMULATED_DOWN", self._play_context.remote_addr):
            raise AnsibleConnectionFailure("a simulated silence")
        call = re.search(r"exec \S+ (\w+) -", cmd)
        if not call:  # The question for a module's progress.
            return 0, b"", b""
        module = call[1]
        arguments = json.loads(in_data.split(b"\n", 1)[1])
        host = self._play_context.remote_addr
        with open(os.environ["SIMULATED_LOG"], "a", encoding="utf-8") as log:
            log.write(f"{host} {module} {len(in_data)}\n")
        result = answer(module, arguments)
        text = json.dumps({"changed": False, **result})
        return 0, f"pinion-machine {os.uname().machine}\n{text}".encode(), b""

    def put_file(self, in_path, out_path):
        raise NotImplementedError

    def fetch_file(self, in_path, out_path):
        raise NotImplementedError

    def close(self):
        pass
