"""The station's page, driven in headless Chromium."""

import os
import shutil
import unittest

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service

from commands import BROWSER, build_long_table, generate_screws
from stations import Broker, Station, StationCase, format_csv, format_unlabelled_csv, wait_until


class Page(StationCase):
    def open_dashboard(self, station):
        settings = webdriver.ChromeOptions()
        for word in [*BROWSER[1:], "--window-size=1280,900"]:
            settings.add_argument(word)
        self.browser = webdriver.Chrome(
            service=Service(shutil.which("chromedriver")), options=settings
        )
        self.addCleanup(self.browser.quit)
        self.browser.get(f"http://127.0.0.1:{station.port}/")

    def find_element(self, selector):
        return self.browser.find_elements("css selector", selector)

    def wait_for_text(self, text):
        wait_until(lambda: text in self.find_element("main")[0].text)
        self.assertEqual(
            [entry for entry in self.browser.get_log("browser") if entry["source"] != "network"], []
        )
        if "SCREENSHOTS" in os.environ:
            self.browser.save_screenshot(
                f"{os.environ['SCREENSHOTS']}/{text[:14].replace(' ', '-')}.png"
            )

    def click_button(self, text):
        def try_click():
            try:
                return any(
                    button.click() or True
                    for button in self.find_element("button")
                    if button.text == text
                )
            except StaleElementReferenceException:
                return False

        wait_until(try_click)

    def test_watch_label_retrain_promote_and_roll_back(self):
        station = self.launch_station("model.lw --sample 1")
        station.request_json(
            "/predict", format_unlabelled_csv([("<img src=x>螺钉", *generate_screws(2, 2)[1][1:])])
        )
        self.open_dashboard(station)
        self.wait_for_text("<img src=x>螺钉: loose fail")
        self.assertEqual((len(self.find_element("img")), len(self.find_element("canvas"))), (0, 2))
        self.click_button("Label")
        for key, label in [("3", "tight"), ("u", ""), ("1", "OK")]:
            self.wait_for_text("No part is waiting" if key == "u" else "Download what was sent")
            self.find_element("body")[0].send_keys(key)
            wait_until(lambda: station.fetch_records()[0]["label"] == label)
        station.request_json("/predict", format_csv(build_long_table(generate_screws(60, 3))))
        self.click_button("Model")
        self.click_button("Retrain")
        self.wait_for_text("Version 2 against version 1")
        self.click_button("Promote")
        self.click_button("Roll back")
        self.wait_for_text("rolled back")
        self.assertEqual(station.fetch_model_status()["version"], 1)
        station.stop()
        self.wait_for_text("does not respond")

    def test_the_forms_and_a_forecast(self):
        assemblies = self.train_on_simulation(
            "match", "--id id --target shim --method ridge"
        ).splitlines()[:4]
        self.train_on_simulation("retrieve", "--id id --inputs mass,capacity,duty")
        history = self.train_on_simulation(
            "forecast", "--id id --target roundness --time step --horizon 9 --method arx"
        )
        station = self.launch_station("match.lw retrieve.lw forecast.lw")
        self.open_dashboard(station)
        self.click_button("Match")
        self.wait_for_text("Paste both")
        for field, text in zip(
            self.find_element("textarea"),
            ["\n".join(assemblies), (self.directory / "match/stock.csv").read_text()],
        ):
            self.browser.execute_script("arguments[0].value = arguments[1]", field, text)
        self.find_element("form button")[0].click()
        self.wait_for_text("Pick list")
        self.wait_for_text(assemblies[3].split(",")[0])
        self.find_element("header option")[1].click()
        self.click_button("Retrieve")
        self.wait_for_text("Leave empty")
        self.find_element("form input")[0].send_keys("30000\n")
        nearest = self.run_json_command("retrieve retrieve.lw mass=30000")
        self.wait_for_text(f"family “{nearest['family']}”")
        self.wait_for_text(nearest["cases"][0]["id"])
        station.request_json("/models/forecast/predict", history)
        self.find_element("header option")[2].click()
        self.wait_for_text("roundness")

    def test_qos_0_and_a_version_with_no_comparison(self):
        broker = Broker(self)
        station = self.start_subscribed_station(f"model.lw --mqtt {broker.url}")
        broker.client.publish("linewise/in/model", format_unlabelled_csv(generate_screws(1, 2)), 0)
        station.request_json("/models/model/learn", (self.directory / "train.csv").read_text())
        self.open_dashboard(station)
        self.wait_for_text("QoS 0, which can lose parts: 1.")
        self.click_button("Model")
        self.click_button("Retrain")
        self.wait_for_text("The versions were not compared")

    def test_demo(self):
        station = Station(self, "demo station --size 150 --method limits")
        self.open_dashboard(station)
        wait_until(lambda: len(self.find_element(".picks tbody tr")) > 2)
        self.wait_for_text("torque")


if __name__ == "__main__":
    unittest.main()
