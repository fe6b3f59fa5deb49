"""Prints pymerkle's root and audit paths for each first few of the leaves on standard input."""

import json
import sys

from pymerkle import InmemoryTree

tree = InmemoryTree(algorithm="sha256")
for line in sys.stdin:
    size = tree.append_entry(bytes.fromhex(line))
    # pymerkle counts from one, and starts each path with the leaf's own hash.
    paths = [b"".join(tree.prove_inclusion(i + 1, size).path[1:]).hex() for i in range(size)]
    print(json.dumps({"root": tree.get_root().hex(), "paths": paths}))
