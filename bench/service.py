"""The station's baseline: a typical service built from FastAPI, aeon's MiniRocket and SQLite."""

import json
import pickle
import sqlite3
from pathlib import Path
from typing import Any

import numpy as np
from fastapi import FastAPI, Request

model, names, steps = pickle.loads(Path("peer.pickle").read_bytes())
store = sqlite3.connect("peer.db", timeout=60)
store.executescript(
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; "
    "CREATE TABLE IF NOT EXISTS records (id PRIMARY KEY, prediction, curve)"
)


async def predict_curve(request: Request, id: str) -> Any:
    body = json.loads(await request.body())
    curve = np.array([body[name] for name in names], np.float32)[:, :steps]
    label = str(
        model.predict(np.pad(curve, ((0, 0), (0, steps - curve.shape[1])), "edge")[None])[0]
    )
    with store:
        store.execute("INSERT INTO records VALUES (?, ?, ?)", (id, label, curve.tobytes()))
    return [{"id": id, "prediction": label}]


app = FastAPI()
app.post("/models/model/predict")(predict_curve)
