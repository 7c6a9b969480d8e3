"""Checks a property with Storm in sound mode. Arguments: MODEL CONSTANTS PROPERTY."""

import json
import sys

import stormpy

path, constants, text = sys.argv[1:]
program = stormpy.parse_prism_program(path, prism_compatibility=True)
program, properties = stormpy.instantiate_constants(
    program, constants, stormpy.parse_properties(text, program)
)
model = stormpy.build_model(program, properties)
sound = stormpy.environments.sound()
result = stormpy.model_checking(model, properties[0], only_initial_states=True, environment=sound)
print(json.dumps({"value": result.get_value(model.initial_states[0])}))
