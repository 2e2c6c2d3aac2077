"""Who may use the station over HTTP, and how it answers invalid requests."""

import http.client
import json
import re
import socket
import ssl
import subprocess
import time
import unittest
from pathlib import Path

from commands import generate_screws
from stations import PREDICT, Broker, StationCase, find_free_port, format_unlabelled_csv, wait_until

ROOT = Path(__file__).resolve().parents[1]


class Access(StationCase):
    def test_cross_site_requests_are_rejected(self):
        station, body = self.launch_station(), format_unlabelled_csv(generate_screws(1, 2))
        for headers in [
            {"Host": "elsewhere.test"},
            {"Host": "127.0.0.1.elsewhere.test"},
            {"Origin": "http://elsewhere.test"},
            {"Origin": "null"},
            {"Origin": "http://127.0.0.1:1"},
            {"Sec-Fetch-Site": "cross-site"},
        ]:
            station.request_json(PREDICT, body, code=403, headers=headers)
            station.request_json("/status", code=403, headers=headers)
        station.request_json("/models/model/retrain", code=405)
        self.assertEqual(station.fetch_records(), [])
        station.request_json(PREDICT, body, headers={"Origin": f"http://127.0.0.1:{station.port}"})

    def test_token(self):
        self.assert_command_fails(
            "serve --address 0.0.0.0 --port 0", error_pattern="needs a token", exit_code=2
        )
        self.assert_command_fails(
            f"serve --port 0 --token-file {self.write_file('token', '')}",
            error_pattern="at least 12",
            exit_code=2,
        )
        station = self.launch_station(
            f"model.lw --token-file {self.write_file('token', 'open-sesame-12' + chr(10))}"
        )
        for given in [
            "",
            "Bearer ",
            "Bearer open-sesame-1",
            "Bearer open-sesame-12open-sesame-12",
            "Basic dTo=",
        ]:
            station.request_json("/status", code=401, headers={"Authorization": given})
        for given in ["Bearer open-sesame-12", "Basic dTpvcGVuLXNlc2FtZS0xMg=="]:
            station.request_json("/status", headers={"Authorization": given, "Host": "line-pc"})
        self.assertEqual(station.send_request("/health")[0], 200)

    def test_the_documented_setup_keeps_the_token_private(self):
        manual = (ROOT / "docs/station.md").read_text()
        (block,) = [text for text in re.findall(r"```sh\n(.*?)```", manual, re.S) if "tee" in text]
        script = block.replace("sudo ", "").replace("/etc/default/linewise", "settings")
        script = re.sub("(?m)^systemctl.*", "", script)
        subprocess.run(["sh", "-ec", script], cwd=self.directory, check=True, umask=0o022)
        settings = self.directory / "settings"
        self.assertRegex(settings.read_text(), r"LINEWISE_TOKEN=\w{12}")
        self.assertEqual(settings.stat().st_mode & 0o777, 0o600)

    def test_invalid_names_and_methods(self):
        station, body = self.launch_station(), "torque,angle\n" + "0.2,9\n" * 40
        for name in ["x" * 256, "%ff", "a%00b"]:
            error = station.request_json(f"{PREDICT}?id={name}", body, code=400)["error"]
            self.assertIn("'id' must be UTF-8 text of at most 255 bytes", error)
            station.request_json(f"/records?recipe={name}", code=400)
        for name in ["x" * 256, "%ff"]:
            station.request_json(f"/models/{name}/predict", body, code=400)
        self.assertEqual(station.fetch_records(), [])
        self.assertEqual(
            station.request_json(f"{PREDICT}?id={'x' * 255}", body)[0]["id"], "x" * 255
        )
        for method, path, expected in [("GET", PREDICT, "POST"), ("PUT", "/status", "GET, HEAD")]:
            connection = http.client.HTTPConnection("127.0.0.1", station.port)
            self.addCleanup(connection.close)
            connection.request(method, path)
            response = connection.getresponse()
            self.assertEqual((response.status, response.getheader("Allow")), (405, expected))

    def test_tls(self):
        for name in ("own", "other"):
            make = (
                f"openssl req -x509 -newkey rsa:2048 -nodes -keyout {name}.key -out {name}.pem "
                "-subj /CN=localhost -addext subjectAltName=IP:127.0.0.1"
            )
            subprocess.run(make.split(), cwd=self.directory, check=True, capture_output=True)
        port = find_free_port()
        broker = Broker(self, f"listener {port} 127.0.0.1\ncertfile own.pem\nkeyfile own.key\n")
        arguments = f"model.lw --mqtt mqtts://127.0.0.1:{port} --broker-ca"
        doubting = self.launch_station(f"{arguments} other.pem --store other.db")
        wait_until(lambda: "tried every second" in doubting.read_log())
        station = self.start_subscribed_station(
            f"{arguments} own.pem --certificate own.pem --key own.key"
        )
        broker.publish_curve(generate_screws(1, 2)[0])
        wait_until(broker.get_verdict_ids)
        secure = http.client.HTTPSConnection(
            "127.0.0.1",
            station.port,
            context=ssl.create_default_context(cafile=self.directory / "own.pem"),
        )
        secure.request("GET", "/records")
        self.assertEqual(json.load(secure.getresponse())[0]["prediction"], "OK")
        self.assertNotIn("subscribed", doubting.read_log())

    def test_limits(self):
        station = self.launch_station("model.lw --timeout 1")
        station.request_json(PREDICT, "", code=413, headers={"Content-Length": str(33 << 20)})
        with socket.create_connection(("127.0.0.1", station.port)) as slow:
            with self.assertRaises(OSError):
                for byte in b"GET /status HTTP/1.1\r\nX: " + b"x" * 600:
                    slow.send(bytes([byte]))
                    time.sleep(0.1)
        station = self.launch_station("model.lw --store crowded.db")
        crowd = [socket.create_connection(("127.0.0.1", station.port)) for _ in range(201)]
        self.assertEqual(crowd[-1].recv(1), b"")
        for caller in crowd:
            caller.close()
        station.stop()

    def test_every_described_route_exists(self):
        station = self.launch_station()
        station.request_json(
            PREDICT, format_unlabelled_csv([("=1+1", *generate_screws(1, 2)[0][1:])])
        )
        self.assertEqual(station.fetch_records()[0]["id"], "'=1+1")
        for path, methods in station.request_json("/openapi.json")["paths"].items():
            code, _ = station.send_request(
                path.format(name="model", number=1), None if "get" in methods else ""
            )
            self.assertIn(code, [200] if "get" in methods else [200, 202, 422], path)


if __name__ == "__main__":
    unittest.main()
