"""Learning doses from raw water, and controlling them."""

from clearwell.dosing.controller import Controller, Decision
from clearwell.dosing.fitting import fit
from clearwell.dosing.model import DoseModel
from clearwell.dosing.signals import Signal
from clearwell.dosing.simulation.comparing import simulate

__all__ = ["Controller", "Decision", "DoseModel", "Signal", "fit", "simulate"]
