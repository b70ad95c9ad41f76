# SPDX-License-Identifier: GPL-2.0-only
"""`switch show --prometheus`, as Prometheus' own client library reads it."""

import json

from lib import switches
from lib.cluster import on
from lib.lab_user import roce_lab
from lib.labs import LOSSLESS
from roce_lab.fabric import prometheus

PARSE = """
import json, sys
from prometheus_client.parser import text_string_to_metric_families as read
print(json.dumps([(each.type, *sample[:3]) for each in read(sys.stdin.read())
                  for sample in each.samples]))"""


def parse(text):
    done = roce_lab("exec", "--package", "python3-prometheus-client", "--", "python3", "-c", PARSE,
                    input=text)
    assert done.returncode == 0, done.stderr
    return {(name, frozenset(labels.items())): (kind, value)
            for kind, name, labels, value in json.loads(done.stdout)}


@on(LOSSLESS)
def test_every_counter_reaches_prometheus(lab):
    with switches.Incast(lab) as incast:
        incast.until(lambda seen: seen.total("tx_frames", switches.DATA) > 100)
    shown = lab.cluster.switches.show()
    (switch,) = shown.switches
    port = switch.ports[0]
    data = port.priorities[switches.DATA]
    data.counters["tx_pause_ns"], data.drop_causes["mtu"] = 1, 7
    samples = parse(prometheus.as_text(shown))

    def sample(name, **labels):
        return samples[f"roce_switch_{name}", frozenset({"switch": switch.name, **labels}.items())]

    at_port = {"port": "0", "peer": "node0"}
    where = {**at_port, "priority": str(switches.DATA)}
    assert data.counters["tx_frames"] > 100
    assert sample("tx_frames_total", **where) == ("counter", data.counters["tx_frames"])
    assert sample("queue_peak_bytes", **where) == ("gauge", data.counters["queue_peak"])
    assert sample("tx_pause_seconds_total", **where) == ("counter", 1e-9)
    assert sample("drops_total", **where, cause="mtu") == ("counter", 7)
    assert sample("port_up", **at_port) == ("gauge", 1)
    assert sample("memory_need_bytes") == ("gauge", switch.memory.need)
    # "drops" is the sum of the causes.
    assert sum(labels >= where.items() for _, labels in samples) == (
        len(data.counters) - 1 + len(data.drop_causes))
    assert parse(lab[1].run("roce-switch show --prometheus").stdout).keys() == samples.keys()
