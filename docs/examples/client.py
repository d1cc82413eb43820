"""A client written from docs/protocol.md alone. Usage: python client.py ENDPOINT IMAGE"""

import json
import sys

import zmq

endpoint, image = sys.argv[1:]
with zmq.Context() as context, context.socket(zmq.REQ) as socket, open(image, "rb") as file:
    socket.linger = 0
    socket.rcvtimeo = 10_000
    socket.connect(endpoint)
    request = {"op": "plan", "id": "1", "want": ["mask"]}
    socket.send_multipart([json.dumps(request).encode(), file.read()])
    header, *pictures = socket.recv_multipart()

reply = json.loads(header)
if not reply["ok"]:
    sys.exit("{code}: {message}".format(**reply["error"]))
tiles = [tile for region in reply["plan"]["regions"] for tile in region["tiles_um"]]
print(f"{reply['plan']['verdict']}: {len(tiles)} tiles, and a mask of {len(pictures[0])} bytes")
