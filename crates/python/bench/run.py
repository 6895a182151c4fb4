"""Scree from Python: beside `numpy.linalg`, the Rust calls and dask-ml.

Run it as `cargo xtask bench --python`.
"""

import argparse

import cluster
import dense


def main():
    parser = argparse.ArgumentParser("cargo xtask bench --python", description=__doc__)
    parser.add_argument("--suite", choices=["linalg", "dask"], help="by default both")
    parser.add_argument("--functions", nargs="+", choices=dense.CALLS, default=list(dense.CALLS))
    parser.add_argument("--shapes", nargs="+", default=dense.SHAPES, metavar="[COUNTx]ORDER")
    parser.add_argument("--tables", nargs="+", default=cluster.TABLES, metavar="ROWSxCOLSxPARTS")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()

    def numbers(texts):
        return [tuple(map(int, text.split("x"))) for text in texts]

    if arguments.suite != "dask":
        dense.race(arguments.functions, numbers(arguments.shapes), arguments.rounds)
    if arguments.suite != "linalg":
        cluster.race(numbers(arguments.tables), arguments.workers, arguments.rounds)


if __name__ == "__main__":
    main()
