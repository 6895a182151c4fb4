"""Ends a peer's script, and serves its routines by the protocol of remote.rs.

A routine takes the problem and returns as many of the answer's values, u and v as it has. One that
has something to prepare, which is not to be timed, returns instead a function that does the rest.
"""

import json
import sys
import time
import types

import numpy
import scipy.sparse
import threadpoolctl


def read_problem(header, trial, source):
    p = types.SimpleNamespace(**header, k=trial["keep"], prepared={})
    p.dtype = {"f32": "f4", "f64": "f8"}[trial["type"]]
    p.order = {"row-major": "C", "column-major": "F"}[trial["layout"]]
    arrays = [numpy.empty(n, dtype) for n, dtype in zip(p.lengths, [p.dtype, p.dtype, "i4", "i4"])]
    for array in arrays:
        source.readinto(array)
    a, b, offsets, columns = arrays
    p.b = b[:: p.stride]
    if len(offsets):
        p.a = scipy.sparse.csr_array((a, columns, offsets), p.shape)
    else:
        p.a = a[:: p.stride].reshape(p.shape, order=p.order)
    return p


def timed(routine, p, passes):
    call = p.prepared.get(routine, routine)
    start = time.perf_counter()
    for _ in range(passes):
        result = None
        result = call(p)
    seconds = time.perf_counter() - start
    if callable(result):
        p.prepared[routine] = result
        return timed(routine, p, passes)
    return result, seconds


def serve(source, sink):
    pools, threads = threadpoolctl.ThreadpoolController(), None
    for line in source:
        request = types.SimpleNamespace(**json.loads(line))
        for header in request.problems:
            p = read_problem(header, request.trial, source)
        if threads != request.threads:
            threads = request.threads
            pools.limit(limits=threads)
        try:
            result, seconds = timed(globals()[request.routine], p, request.passes or 1)
            wanted = () if request.passes else result
            parts = [numpy.asarray(part, p.dtype).ravel("F") for part in (*wanted, [], [], [])[:3]]
            reply = {"seconds": seconds, "lengths": [len(part) for part in parts]}
        except Exception as error:
            parts, reply = [], {"error": str(error)}
        result = wanted = None
        sink.writelines([json.dumps(reply).encode(), b"\n", *(part.tobytes() for part in parts)])
        sink.flush()


print(VERSION, flush=True)
serve(sys.stdin.buffer, sys.stdout.buffer)
