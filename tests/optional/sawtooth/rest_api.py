"""Stands in for Sawtooth's REST API, validator and IntKey processor, on the official SDK.

It prints its port. GET /state shows the values and the count of batches posted.
POST /trouble/<status> answers the next batch with that status.
"""

import hashlib
import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlparse

import cbor2
from sawtooth_sdk.protobuf.batch_pb2 import Batch, BatchHeader, BatchList
from sawtooth_sdk.protobuf.transaction_pb2 import Transaction, TransactionHeader
from sawtooth_signing import create_context
from sawtooth_signing.secp256k1 import Secp256k1PublicKey

values: dict[str, int] = {}
statuses: dict[str, dict] = {}
waiting: dict[str, Transaction] = {}
posted: list[str] = []
trouble: list[int] = []


def sha512(data: bytes) -> str:
    return hashlib.sha512(data).hexdigest()


def is_sound(body: bytes) -> bool:
    """Whether both signatures hold, and the SDK would have written these very bytes."""
    batch = BatchList.FromString(body).batches[0]
    tx = batch.transactions[0]
    given = TransactionHeader.FromString(tx.header)
    signer = given.signer_public_key
    header = TransactionHeader(
        batcher_public_key=signer,
        signer_public_key=signer,
        family_name=given.family_name,
        family_version="1.0",
        inputs=given.inputs,
        outputs=given.inputs,
        nonce=given.nonce,
        payload_sha512=sha512(tx.payload),
    ).SerializeToString()
    ids = [tx.header_signature]
    rebuilt = Batch(
        header=BatchHeader(signer_public_key=signer, transaction_ids=ids).SerializeToString(),
        header_signature=batch.header_signature,
        transactions=[Transaction(header=header, header_signature=ids[0], payload=tx.payload)],
    )
    key = Secp256k1PublicKey.from_hex(signer)
    return BatchList(batches=[rebuilt]).SerializeToString() == body and all(
        create_context("secp256k1").verify(part.header_signature, part.header, key)
        for part in (tx, batch)
    )


def execute(tx: Transaction) -> str | None:
    """Returns why the transaction is invalid, if it is. Other families always pass."""
    header = TransactionHeader.FromString(tx.header)
    if header.family_name != "intkey":
        return None
    content = cbor2.loads(tx.payload)
    verb, name, value = content["Verb"], content["Name"], content["Value"]
    if cbor2.dumps(content, canonical=True) != tx.payload:
        return "the payload is not canonical"
    if list(header.inputs) != [sha512(b"intkey")[:6] + sha512(name.encode())[-64:]]:
        return "the address is wrong"
    if (verb == "set") == (name in values):
        return f"cannot {verb} {name}"
    result = values.get(name, 0) + (-value if verb == "dec" else value)
    if not 0 <= result < 2**32:
        return "out of range"
    values[name] = result
    return None


class Handler(BaseHTTPRequestHandler):
    def answer(self, status: int, body: object) -> None:
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_: object) -> None:
        pass

    def do_POST(self) -> None:
        if self.path.startswith("/trouble/"):
            trouble.append(int(self.path.rpartition("/")[2]))
            return self.answer(200, {})
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path != "/batches" or self.headers["Content-Type"] != "application/octet-stream":
            return self.answer(400, {"error": {"code": 42, "message": "wrong request"}})
        if trouble:
            return self.answer(trouble.pop(), {"error": {"code": 31, "message": "not now"}})
        if not is_sound(body):
            return self.answer(400, {"error": {"code": 30, "message": "invalid batch"}})
        batch = BatchList.FromString(body).batches[0]
        posted.append(batch.header_signature)
        statuses[batch.header_signature] = {"status": "PENDING"}
        waiting[batch.header_signature] = batch.transactions[0]
        return self.answer(202, {"link": f"/batch_statuses?id={batch.header_signature}"})

    def do_GET(self) -> None:
        if self.path == "/state":
            return self.answer(200, {"values": values, "posted": len(posted)})
        query = parse_qs(urlparse(self.path).query)
        batch_id = query["id"][0]
        if "wait" in query and batch_id in waiting:
            fault = execute(waiting.pop(batch_id))
            invalid = {"status": "INVALID", "invalid_transactions": [{"message": fault}]}
            statuses[batch_id] = invalid if fault else {"status": "COMMITTED"}
        status = statuses.get(batch_id, {"status": "UNKNOWN"})
        return self.answer(200, {"data": [{"id": batch_id, **status}]})


if __name__ == "__main__":
    server = HTTPServer(("127.0.0.1", 0), Handler)
    print(f"port {server.server_port}.", flush=True)
    server.serve_forever()
