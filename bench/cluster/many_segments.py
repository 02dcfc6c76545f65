"""The CPU time of a large and a small join, on up to 256 segments in one process. Run it with ./dev cluster."""

import statistics
import sys
import time

import merganser
from devtool.bench import suites

SMALL_JOIN = "SELECT count(*) FROM range(100000) a(k) JOIN range(100000) b(k) USING (k)"
SEGMENTS = (2, 64, 256)


def main(rounds: int) -> None:
    suite = suites.load("hard-joins", 1)
    queries = {"large-both": suite.queries["large-both"], "a small join": SMALL_JOIN}
    times: dict[tuple[str, int], list[float]] = {(name, segments): [] for name in queries for segments in SEGMENTS}
    for _ in range(rounds):
        for segments in SEGMENTS:
            with merganser.connect(adaptive=True, segments=segments, data=suite.data, early_aggregation=False) as con:
                for name, sql in queries.items():
                    con.sql(sql).fetchall()
                    start = time.process_time()
                    con.sql(sql).fetchall()
                    times[name, segments].append(time.process_time() - start)
    for (name, segments), seconds in times.items():
        print(f"{name:12} on {segments:3} segments: {statistics.median(seconds):.3f} s of CPU")


if __name__ == "__main__":
    main(int(sys.argv[1]))
