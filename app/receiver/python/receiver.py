"""Takes Pokea's events into SQLite, with the standard library alone.

    POKEA_WEBHOOK_SECRET=whsec_... POKEA_MODE=test SHOP_DATABASE=shop.db PORT=3000 python3 receiver.py

In Django or Flask, call receive() from a view, with the request's headers and raw body.
"""
import base64
import hmac
import json
import os
import sqlite3
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = base64.b64decode(os.environ.get("POKEA_WEBHOOK_SECRET", "").removeprefix("whsec_"))
if not KEY:
    raise SystemExit("set POKEA_WEBHOOK_SECRET to the endpoint's secret")
LIVE = os.environ.get("POKEA_MODE") != "test"
DATABASE = os.environ["SHOP_DATABASE"]


def verified(headers, body):
    sent = headers.get("webhook-timestamp", "")
    if not sent.isdecimal() or abs(time.time() - float(sent)) > 300:
        return False
    signed = f"{headers.get('webhook-id', '')}.{sent}.".encode() + body
    expected = b"v1," + base64.b64encode(hmac.digest(KEY, signed, "sha256"))
    # There are two signatures while a secret is being rotated.
    return any(hmac.compare_digest(expected, s) for s in headers.get("webhook-signature", "").encode().split())


def handle(db, event, body):
    """Runs in one transaction. Leave slow work, such as mail, to a job that reads the credits."""
    added = db.execute("INSERT INTO pokea_events VALUES (?, ?) ON CONFLICT DO NOTHING", (event["id"], body.decode()))
    if added.rowcount == 0:
        return  # It was handled before.
    # An update can bring the reference that the success lacked.
    if event["type"] in ("payment.succeeded", "payment.updated"):
        db.execute("""INSERT INTO credits SELECT :id, reference, :amount FROM orders
            WHERE reference = :reference AND currency = :currency AND amount <= :amount
            ON CONFLICT DO NOTHING""", event["data"])
    elif event["type"] == "payment.reversed":
        db.execute("DELETE FROM credits WHERE payment = :id", event["data"])


def receive(headers, body):
    """Returns the status to answer with. If it raises, Pokea gets no 200 and sends the event again."""
    if not verified(headers, body):
        return 401, "wrong signature"
    event = json.loads(body)
    if event["livemode"] != LIVE:
        return 400, "wrong mode"
    with closing(sqlite3.connect(DATABASE)) as db, db:
        handle(db, event, body)
    return 200, ""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        length = int(self.headers.get("content-length", 0))
        status, text = receive(self.headers, self.rfile.read(length)) if 0 <= length <= 2**21 else (413, "too long")
        self.send_response(status)
        self.end_headers()
        self.wfile.write(text.encode())


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", 3000))), Handler).serve_forever()
