"""Times `assay.learn` on a data frame of 13 columns. Arguments: LOG, COLUMNS."""

import json
import sys
import time

import pandas as pd

import assay

frame = pd.read_csv(sys.argv[1], parse_dates=["ts"])
frame = frame.assign(**{f"extra{k}": frame["ms"] for k in range(13 - len(frame.columns))})
before = time.process_time()
steps = assay.learn(frame, columns=sys.argv[2], ends="complete").steps
print(json.dumps({"steps": steps, "seconds": time.process_time() - before}))
