"""Ends a peer's script. With no argument it prints the script's VERSION; with one it serves that routine.

The problem comes on standard input: a line of JSON, then the raw bytes of a, b and a sparse pattern.
Each further line asks for one call. The reply is a line of JSON and, if the line was "answer", the raw
bytes of the routine's values, u and v, column by column. A routine returns as many of those as it has.
"""

import json
import sys
import time
import types

import numpy
import scipy.sparse


def read_problem(source):
    p = types.SimpleNamespace(**json.loads(source.readline()))
    arrays = [numpy.empty(n, dtype) for n, dtype in zip(p.lengths, [p.dtype, p.dtype, "i4", "i4"])]
    for array in arrays:
        source.readinto(array)
    a, p.b, offsets, columns = arrays
    if len(offsets):
        p.a = scipy.sparse.csr_array((a, columns, offsets), p.shape)
    else:
        p.a = a.reshape(p.shape, order=p.order)
    return p


def serve(routine, source, sink):
    p = read_problem(source)
    for request in source:
        try:
            start = time.perf_counter()
            result = routine(p)
            seconds = time.perf_counter() - start
            wanted = result if request == b"answer\n" else ()
            parts = [numpy.asarray(part, p.dtype).ravel("F") for part in (*wanted, [], [], [])[:3]]
            reply = {"seconds": seconds, "lengths": [len(part) for part in parts]}
        except Exception as error:
            parts, reply = [], {"error": str(error)}
        sink.writelines([json.dumps(reply).encode(), b"\n", *(part.tobytes() for part in parts)])
        sink.flush()


if len(sys.argv) == 1:
    print(VERSION)
else:
    serve(globals()[sys.argv[1]], sys.stdin.buffer, sys.stdout.buffer)
