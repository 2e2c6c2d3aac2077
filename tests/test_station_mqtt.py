"""The station's MQTT connector, against Mosquitto and against a scripted broker."""

import json
import shutil
import socket
import struct
import unittest

from commands import generate_screws
from stations import Broker, StationCase, format_csv, format_json, query_store, wait_until

TOPIC = "linewise/in/model"


class ScriptedBroker:
    """A broker for one client at a time that sends only what the test tells it to."""

    CONNECT, CONNACK, PUBLISH, PUBACK, SUBSCRIBE, SUBACK = 1, 2, 3, 4, 8, 9

    def __init__(self, case):
        self.case, self.server = case, socket.create_server(("127.0.0.1", 0))
        self.server.settimeout(60)
        self.url = f"mqtt://127.0.0.1:{self.server.getsockname()[1]}"
        case.addCleanup(self.server.close)

    def accept_client(self):
        self.connection = self.server.accept()[0]
        self.connection.settimeout(60)
        self.stream = self.connection.makefile("rb")
        self.case.addCleanup(self.connection.close)
        self.case.addCleanup(self.stream.close)
        self.read_packet(self.CONNECT)
        self.send_packet(self.CONNACK, b"\0\0")
        self.send_packet(self.SUBACK, self.read_packet(self.SUBSCRIBE)[:2] + b"\1")

    def send_packet(self, kind, body, flags=0):
        header, length = bytearray([kind << 4 | flags]), len(body)
        while length > 127:
            header.append(length & 127 | 128)
            length >>= 7
        self.connection.sendall(header + bytes([length]) + body)

    def read_packet(self, expected_kind):
        kind, length, shift = self.stream.read(1)[0] >> 4, 0, 0
        while (byte := self.stream.read(1)[0]) & 128:
            length, shift = length | (byte & 127) << shift, shift + 7
        self.case.assertEqual(kind, expected_kind)
        return self.stream.read(length | byte << shift)

    def send_part(self, curve, packet_id):
        header = struct.pack(f">H{len(TOPIC)}sH", len(TOPIC), TOPIC.encode(), packet_id)
        self.send_packet(self.PUBLISH, header + format_json(curve).encode(), flags=2)

    def read_verdict(self):
        """Returns the packet id and the only row."""
        body = self.read_packet(self.PUBLISH)
        topic_end = 2 + int.from_bytes(body[:2], "big")
        (row,) = json.loads(body[topic_end + 2 :])
        return body[topic_end : topic_end + 2], row


class Acknowledgements(StationCase):
    def test_a_verdict_is_cleared_only_by_its_puback(self):
        broker, curves = ScriptedBroker(self), generate_screws(3, 2)
        station = self.launch_station(f"model.lw --mqtt {broker.url}")
        broker.accept_client()
        verdicts = []
        for packet_id, curve in enumerate(curves, 1):
            broker.send_part(curve, packet_id)
            broker.read_packet(broker.PUBACK)
            verdicts.append(broker.read_verdict())
        self.assert_predictions_match_labels(curves, [row for _, row in verdicts])
        broker.send_packet(broker.PUBACK, verdicts[0][0])
        station.wait_for_status(outbox_messages=2)
        station.kill()
        station = self.launch_station(f"model.lw --mqtt {broker.url}")
        broker.accept_client()
        for _, expected in verdicts[1:]:
            packet_id, row = broker.read_verdict()
            self.assertEqual(row, expected)
            broker.send_packet(broker.PUBACK, packet_id)
        station.wait_for_status(outbox_messages=0)

    def test_the_network_loop_does_not_wait_for_predictions(self):
        broker, curves = ScriptedBroker(self), generate_screws(3, 2)
        station, store = (
            self.launch_station(f"model.lw --mqtt {broker.url}"),
            self.directory / "linewise.db",
        )
        broker.accept_client()
        query_store(
            store, "CREATE TRIGGER block BEFORE INSERT ON records BEGIN SELECT raise(FAIL, ''); END"
        )
        for packet_id, curve in enumerate(curves, 1):
            broker.send_part(curve, packet_id)
            self.assertEqual(broker.read_packet(broker.PUBACK), struct.pack(">H", packet_id))
        station.wait_for_ready_code(503)
        self.assertEqual(
            (station.request_json("/status")["inbox_messages"], station.fetch_records()), (3, [])
        )
        station.kill()
        query_store(store, "DROP TRIGGER block")
        station = self.launch_station(f"model.lw --mqtt {broker.url}")
        broker.accept_client()
        self.assert_predictions_match_labels(curves, [broker.read_verdict()[1] for _ in curves])
        self.assert_stored_once(station, curves)

    def test_a_part_that_is_not_stored_is_not_acknowledged(self):
        broker = ScriptedBroker(self)
        station = self.launch_station(f"model.lw --mqtt {broker.url}")
        broker.accept_client()
        station.limit_file_size(4096)
        broker.send_part(generate_screws(1, 2)[0], 1)
        self.assertEqual(broker.stream.read(), b"")


class Sessions(StationCase):
    def wait_for_verdicts(self, broker, curves):
        wait_until(lambda: broker.get_verdict_ids() >= {curve[0] for curve in curves})

    def test_a_backlog_drains_across_stops_and_kills(self):
        broker, curves = Broker(self), generate_screws(900, 2)
        arguments = f"model.lw --mqtt {broker.url}"
        self.start_subscribed_station(arguments).stop()
        broker.publish_and_wait(TOPIC, map(format_json, curves))
        for stop_name in ("stop", "stop", "kill"):
            getattr(self.start_subscribed_station(arguments), stop_name)()
        station = self.launch_station(arguments)
        self.wait_for_verdicts(broker, curves)
        station.wait_for_status(inbox_messages=0, outbox_messages=0)
        self.assert_stored_once(station, curves)
        unique_rows = {row["verdict_id"]: row for row in list(broker.verdicts)}
        self.assert_predictions_match_labels(curves, unique_rows.values())

    def test_the_broker_restarts_and_the_station_is_away(self):
        broker, curves = Broker(self), generate_screws(300, 2)
        station = self.start_subscribed_station(f"model.lw --mqtt {broker.url}")
        for curve in curves[:200]:
            broker.publish_curve(curve)
        wait_until(lambda: broker.verdicts)
        broker.stop()
        station.wait_for_ready_code(503)
        broker.start()
        self.wait_for_verdicts(broker, curves[:200])
        station.stop()
        for curve in curves[200:]:
            broker.publish_curve(curve, "unknown")
        station = self.launch_station(f"model.lw --mqtt {broker.url}")
        self.wait_for_verdicts(broker, curves)
        self.assert_stored_once(station, curves)
        self.assertEqual(
            {row["id"]: (row["topic"], row["prediction"]) for row in broker.verdicts},
            {
                name: ("linewise/out/model", state) if i < 200 else ("linewise/out/unknown", None)
                for i, (name, state, _) in enumerate(curves)
            },
        )

    def test_a_changed_topic_removes_the_old_subscription(self):
        broker, (queued, ignored, expected) = Broker(self), generate_screws(3, 2)
        self.start_subscribed_station(f"model.lw --mqtt {broker.url} --topic old/line/+").stop()
        broker.publish_and_wait("old/line/model", [format_json(queued)])
        station = self.start_subscribed_station(f"model.lw --mqtt {broker.url} --topic new/+")
        broker.publish_and_wait("old/line/model", [format_json(ignored)])
        broker.publish_and_wait("new/model", [format_json(expected)])
        self.wait_for_verdicts(broker, [expected])
        self.assert_predictions_match_labels([queued, expected], station.fetch_records())

    def test_joining_and_leaving_a_shared_subscription(self):
        broker, curves = Broker(self), generate_screws(200, 2)
        commands = [f"model.lw --mqtt {broker.url} --store {name}.db" for name in "ab"]
        self.start_subscribed_station(commands[0]).stop()
        stations = [
            self.start_subscribed_station(f"{command} --share line") for command in commands
        ]
        broker.publish_and_wait(TOPIC, map(format_json, curves[:100]))
        stations[0].stop()
        broker.publish_and_wait(TOPIC, map(format_json, curves[100:]))
        self.wait_for_verdicts(broker, curves)
        ids = [
            query_store(self.directory / f"{name}.db", "SELECT id FROM records") for name in "ab"
        ]
        self.assertEqual(sorted(ids[0] + ids[1]), sorted((curve[0],) for curve in curves))
        self.assertEqual(len(ids[0]), 50)

    def test_retained_messages_are_ingested_once(self):
        broker, curves = Broker(self), generate_screws(5, 2)
        arguments = f"model.lw --mqtt {broker.url}"
        self.start_subscribed_station(arguments + " --topic other/#").stop()
        broker.publish_and_wait(f"{TOPIC}/a", [format_json(curves[0])], retain=True)
        station = self.start_subscribed_station(arguments)
        with_no_id = format_csv([["torque", "angle"], *curves[1][2]])
        broker.publish_and_wait(f"{TOPIC}/b", [with_no_id], retain=True)
        broker.publish_and_wait(TOPIC, [format_json(curves[2])])
        self.wait_for_verdicts(broker, [curves[0], curves[2]])
        station.wait_for_status(outbox_messages=0)
        station.stop()
        station = self.start_subscribed_station(arguments)
        broker.publish_and_wait(TOPIC, [format_json(curves[3])])
        self.wait_for_verdicts(broker, [curves[3]])
        expected = [curves[0], ("message", "loose"), *curves[2:4]]
        self.assert_predictions_match_labels(expected, station.fetch_records())
        self.assert_predictions_match_labels(expected, broker.verdicts)

    def test_parts_at_qos_0_are_counted(self):
        broker, curves = Broker(self), generate_screws(3, 2)
        station = self.start_subscribed_station(f"model.lw --mqtt {broker.url}")
        for curve, qos in zip(curves, (0, 0, 1)):
            broker.client.publish(TOPIC, format_json(curve), qos)
        self.wait_for_verdicts(broker, curves)
        station.wait_for_status(qos0_messages=2, troubles=[])
        self.assertIn(b"\nlinewise_qos0_messages_total 2\n", station.send_request("/metrics")[1])

    def test_a_grant_of_qos_0_is_a_health_fault(self):
        broker, curves = Broker(self, "max_qos 0\n"), generate_screws(1, 2)
        station = self.start_subscribed_station(f"model.lw --mqtt {broker.url}")
        broker.client.publish(TOPIC, format_json(curves[0]), 0)
        self.wait_for_verdicts(broker, curves)
        status = station.request_json("/status")
        self.assertRegex(status["troubles"][0], "grants only QoS 0")
        self.assertEqual((station.send_request("/ready")[0], status["outbox_messages"]), (503, 1))

    def test_a_copied_store_gets_its_own_client_id(self):
        broker = Broker(self)

        def get_client_id(store, more=""):
            station = self.start_subscribed_station(
                f"model.lw --mqtt {broker.url} --store {store} {more}"
            )
            station.stop()
            return station.read_log().split("subscribed")[1].splitlines()[0].split()[-1]

        original_id = get_client_id("a.db")
        shutil.copy(self.directory / "a.db", self.directory / "b.db")
        copy_id = get_client_id("b.db")
        self.assertNotEqual(copy_id, original_id)
        self.assertEqual(get_client_id("b.db"), copy_id)
        self.assertEqual(get_client_id("b.db", f"--client-id {original_id}"), original_id)
        (self.directory / "a.db").rename(self.directory / "renamed.db")
        self.assertEqual(get_client_id("renamed.db"), original_id)
        query_store(self.directory / "renamed.db", "UPDATE station SET machine = 'another PC'")
        self.assertNotIn(get_client_id("renamed.db"), [original_id, copy_id])


if __name__ == "__main__":
    unittest.main()
