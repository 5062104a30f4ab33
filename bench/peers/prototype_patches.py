"""A NumPy program for jetspan's patch method, on Burgers' equation. Its error estimate is timed too.

The program is not part of this repository. Each setting gives its path.
"""

import runpy
import time

import numpy as np
from peer_run import Answer, hand_back, request

SLABS = 10


def main() -> None:
    _, settings, points = request()
    answers = []
    for setting in settings:
        program = runpy.run_path(setting["path"])
        start = time.perf_counter()
        slabs = program["march"](program["BURGERS"], slabs=SLABS, tolerance=setting["tolerance"])
        seconds = time.perf_counter() - start
        values = np.full(len(points), np.nan)
        for solution, _shadow in slabs:  # Each is NaN outside its slab.
            values = np.where(np.isnan(values), solution(points), values)
        answers.append(Answer(f"tolerance {setting['tolerance']:.0e}", seconds, values))
    hand_back(answers)


if __name__ == "__main__":
    main()
