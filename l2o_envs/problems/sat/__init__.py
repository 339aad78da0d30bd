"""Propositional satisfiability, for formulas in conjunctive normal form."""
