"""Turns a Python function into a formula.

fused.py has what `plan.fuse` gives. It has trace.py call the function with the symbols of symbols.py, which
surroundings.py also puts in place of the arrays that the function closes over. operations.py and plan_calls.py record
what is done with them as the nodes of graph.py, and results.py keeps those that matter. placement.py lets the ranks
agree on how each array is declared, and program.py writes the text and gives it the arrays of a call.
"""
