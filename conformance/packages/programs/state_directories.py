"""A directory, a log file, an environment and a module of the same name for each rank."""

import importlib
import logging
import os
import subprocess
import sys
from pathlib import Path

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.rank
os.mkdir(f"case{rank}")
os.chdir(f"case{rank}")
os.environ["CASE"] = str(rank)
Path("parameters.py").write_text(f"viscosity = {rank}")
sys.path.insert(0, os.getcwd())
logging.basicConfig(filename="log", level=logging.INFO, format=f"{rank} %(message)s")
comm.Barrier()
parameters = importlib.import_module("parameters")
comm.Barrier()
logging.info(subprocess.check_output("echo $CASE; ls *.py", shell=True, text=True).split())
print(parameters.viscosity, Path("log").read_text().strip())
