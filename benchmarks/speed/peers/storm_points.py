"""Instantiates a parametric model and checks it, point after point, until the time is up.

Arguments: MODEL CONSTANTS PROPERTY POINTS SECONDS, where POINTS is a JSON list of valuations.
"""

import json
import sys
import time
from pathlib import Path

import stormpy
import stormpy.pars

path, constants, text, points, seconds = sys.argv[1:]
valuations = json.loads(Path(points).read_text())
program = stormpy.parse_prism_program(path, prism_compatibility=True)
program, properties = stormpy.instantiate_constants(
    program, constants, stormpy.parse_properties(text, program)
)
model = stormpy.build_model[stormpy.RationalFunction](program, properties)
parameters = model.collect_all_parameters()
instantiator = stormpy.pars.ModelInstantiator(model)
initial = model.initial_states[0]

values = []
start = time.process_time()
for valuation in valuations:
    point = {each: stormpy.RationalFunctionCoefficient(valuation[each.name]) for each in parameters}
    result = stormpy.model_checking(instantiator.instantiate(point), properties[0], only_initial_states=True)
    values.append(result.get_value(initial))
    if time.process_time() - start > float(seconds):
        break
print(json.dumps({"seconds": time.process_time() - start, "values": values}))
