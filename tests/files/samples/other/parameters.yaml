hyperparameters:
- {name: rule, type: categorical, choices: !!python/tuple [luby, fixed], probabilities: null}
- {name: period, type: uniform_int, lower: 10, upper: 1e3, default: 100, log: true, q: null}
- {name: decay, type: uniform_float, lower: 5e-1, upper: 1, default: 0.9}
conditions: [{type: EQ, child: period, parent: rule, value: luby}]
forbiddens:
- type: AND
  clauses: [{type: EQUALS, name: rule, value: fixed}, {type: EQUALS, name: decay, value: 1.0}]
