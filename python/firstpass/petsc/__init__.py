"""Solves a Matrix Market chain on several machines, with PETSc and proven bounds.

mpiexec -n K python -m firstpass.petsc FILE.mtx [--from STATE] [PETSc options]
"""
