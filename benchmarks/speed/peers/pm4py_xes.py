"""Reads an XES file with pm4py, and says how long that took without the import. Argument: LOG."""

import json
import sys
import time

import pm4py

before = time.process_time()
events = pm4py.read_xes(sys.argv[1], show_progress_bar=False)
print(json.dumps({"steps": len(events), "seconds": time.process_time() - before}))
