"""The patterns behind `map onboard` and `map workspace`, on repetitive text of two sizes."""

import sys
import time

from measure import report

from specproof.codemap.survey import catalogue

SMALL, TIMES, LEEWAY = 20_000, 10, 2
UNITS = ("a", " ", "\n", "r=APIRouter(", "a.use(", "fetch('/'+(")


def seconds(size: int) -> float:
    patterns = [each for kind in catalogue.tables()["patterns"].values() for each in kind if "match" in each]
    compiled = [
        (catalogue.compiled(each[key]), each["needs"].split()[0])
        for each in patterns
        for key in ("match", "prefix", "mount")
        if key in each
    ]
    started = time.process_time()
    for expression, needed in compiled:
        for unit in (*UNITS, needed):
            expression.findall(unit * (size // len(unit)))
    return time.process_time() - started


if __name__ == "__main__":
    # One pattern that took quadratic time would outweigh all the others.
    growth = seconds(SMALL * TIMES) / seconds(SMALL)
    sys.exit(not report("patterns, on ten times the text", growth, TIMES * LEEWAY, "times"))
