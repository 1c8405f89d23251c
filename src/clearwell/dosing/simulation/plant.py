"""The simulated plant: a settling tank and an ozone contactor.

Everything works on arrays, so that one plant can run many trials side by side.
"""

from collections import deque
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from clearwell.learning.stored import Stored
from clearwell.messages import _

Minutes = Annotated[float, Field(ge=0, le=600)]
Positive = Annotated[float, Field(gt=0, le=10_000)]


class Plant(Stored):
    """Settings, with times in minutes and doses in mg/L. They are uncalibrated choices; change them to suit."""

    exponent: Annotated[float, Field(ge=0.1, le=1.5)] = 1  # of turbidity in alum's demand; 0.5 is a flatter plant
    alum_strength: Positive = 1
    turbidity: Positive = 30  # of calm raw water
    doc: Positive = 4  # dissolved organic carbon, which no sensor sees
    temperature: Annotated[float, Field(ge=1, le=35)] | None = None  # by default each seed has its own season
    noise: Annotated[float, Field(ge=0, le=0.3)] = 0.025
    settling_delay: Minutes = 60
    tank: Annotated[float, Field(ge=1, le=600)] = 27  # each of three
    contactor_delay: Minutes = 80
    cell: Annotated[float, Field(ge=0.5, le=60)] = 3  # each of three
    ozone_delay: Minutes = 3  # generator and analyser
    outlet_setpoint: Positive = 1.5
    residual_setpoint: Positive = 0.2
    alum_min: Positive = 5
    alum_max: Positive = 80
    ozone_min: Positive = 0.3
    ozone_max: Positive = 6

    def settled(self, dose: Any, water: Mapping[str, Any]) -> Any:
        """Steady settled turbidity in NTU (Pennock, Weber-Shirk and Lion 2018), with a penalty for overdosing.

        >>> water = {"turbidity": 30, "temp": 20, "doc": 4, "strength": 1, "flow": 1}
        >>> Plant().settled(np.array([8, 10, 15, 20, 40]), water).round(2).tolist()
        [7.34, 1.98, 0.85, 0.79, 1.93]
        """
        raw = water["turbidity"]
        aluminium = np.maximum(0.091 * self.alum_strength * dose - water["doc"] / 6, 0)
        covered = 1 - np.exp(-32.2 * water["strength"] * aluminium / (30 * (raw / 30) ** self.exponent))
        sticking = (1 - (1 - covered) ** 2) * (1 - 0.7 * (np.maximum(covered - 0.52, 0) / 0.48) ** 2)
        fluidity = 10 ** (247.8 / (20 + 133.15) - 247.8 / (water["temp"] + 133.15))
        return (raw ** (-2 / 3) + 1.306 * fluidity**0.75 * water["flow"] ** -0.5 * sticking) ** -1.5

    def right_alum(self, water: Mapping[str, Any]) -> np.ndarray:
        """The least dose that meets the set-point, or the best one where none does."""
        doses = np.geomspace(self.alum_min, self.alum_max, 600)
        outlets = self.settled(doses, {name: np.asarray(value)[..., None] for name, value in water.items()})
        return doses[np.maximum(outlets, self.outlet_setpoint).argmin(axis=-1)]

    def right_ozone(self, water: Mapping[str, Any]) -> np.ndarray:
        """The dose that holds the residual at its set-point.

        >>> Plant().right_ozone({"temp": np.array([5, 20, 30]), "doc": 3.5, "flow": 1}).round(2).tolist()
        [0.97, 1.73, 3.52]
        """
        demand, decay = ozone_chemistry(water["doc"], water["temp"])
        return (self.residual_setpoint * (1 + decay * self.cell / water["flow"]) ** 3 + demand) / 0.95

    def loop_settings(self, loop: str) -> dict[str, Any]:
        """What an engineer would read off a step test. Three equal tanks look like 1.19 of one dead, then 2.1 lag."""
        if loop == "alum":
            times = {"dead_time": self.settling_delay + 1.19 * self.tank, "lag": 2.1 * self.tank}
            rest = {"setpoint": self.outlet_setpoint, "limits": (self.alum_min, self.alum_max)}
        else:
            times = {"dead_time": self.ozone_delay + 0.6 * self.cell, "lag": 1.5 * self.cell}
            times |= {"delay": self.contactor_delay + 1.19 * self.tank, "mixing": 1.8 * self.tank}
            rest = {"setpoint": self.residual_setpoint, "limits": (self.ozone_min, self.ozone_max)}
        return {name: round(60 * minutes) for name, minutes in times.items()} | rest


def setting_titles() -> dict[str, str]:
    return {
        "exponent": _("Exponent of turbidity in the alum demand"),
        "alum_strength": _("Strength of the alum (1 is as labelled)"),
        "turbidity": _("Turbidity of calm raw water (NTU)"),
        "doc": _("Dissolved organic carbon (mg/L)"),
        "temperature": _("Water temperature (°C)"),
        "noise": _("Sensor noise (share of the reading)"),
        "settling_delay": _("Delay before the settling tanks (min)"),
        "tank": _("Time in each of three settling tanks (min)"),
        "contactor_delay": _("Delay from intake to contactor, less the tanks (min)"),
        "cell": _("Time in each of three contactor cells (min)"),
        "ozone_delay": _("Delay of the ozone generator and analyser (min)"),
        "outlet_setpoint": _("Set-point of settled turbidity (NTU)"),
        "residual_setpoint": _("Set-point of residual ozone (mg/L)"),
        "alum_min": _("Least alum dose (mg/L)"),
        "alum_max": _("Greatest alum dose (mg/L)"),
        "ozone_min": _("Least ozone dose (mg/L)"),
        "ozone_max": _("Greatest ozone dose (mg/L)"),
    }


def ozone_chemistry(doc: Any, temperature: Any) -> tuple[Any, Any]:
    """The immediate demand in mg/L, and the decay per minute (temperature factors from Abada and others 2024)."""
    return 0.25 * doc * 1.032 ** (temperature - 15), 0.07 * 1.094 ** (temperature - 15) * doc / 2.5


class _Passage:
    """A pipe, then three stirred tanks."""

    def __init__(self, start: Any, delay: float, period: float, kept: Any = 1) -> None:
        self._pipe = deque([start] * round(60 * delay / period))
        self._tanks = [start * kept**count for count in (1, 2, 3)]
        self._minutes = period / 60

    def step(self, value: Any, turnover: Any, decay: Any = 0) -> Any:
        self._pipe.append(value)
        value, rate = self._pipe.popleft(), turnover + decay
        share = 1 - np.exp(-rate * self._minutes)
        for at, level in enumerate(self._tanks):
            value = self._tanks[at] = level + share * (value * turnover / rate - level)
        return value


class Settler:
    def __init__(self, plant: Plant, water: Mapping[str, Any], dose: Any, period: float) -> None:
        self._plant, self.outlet = plant, plant.settled(dose, water)
        self._passage = _Passage(self.outlet, plant.settling_delay, period)

    def step(self, dose: Any, water: Mapping[str, Any]) -> None:
        self.outlet = self._passage.step(self._plant.settled(dose, water), water["flow"] / self._plant.tank)


class Contactor:
    def __init__(self, plant: Plant, water: Mapping[str, Any], dose: Any, period: float) -> None:
        demand, decay = ozone_chemistry(water["doc"], water["temp"])
        inlet, kept = np.maximum(0.95 * dose - demand, 0), 1 / (1 + decay * plant.cell / water["contactor_flow"])
        self._plant, self.outlet = plant, inlet * kept**3
        self._upstream = {name: _Passage(water[name], plant.contactor_delay, period) for name in ("doc", "temp")}
        steps = round(60 * plant.ozone_delay / period)
        self._generator, self._analyser = deque([dose] * (steps // 3)), deque([self.outlet] * (steps - steps // 3))
        self._cells = _Passage(inlet, 0, period, kept)

    def step(self, dose: Any, water: Mapping[str, Any]) -> None:
        doc, temperature = (
            passage.step(water[name], water["flow"] / self._plant.tank) for name, passage in self._upstream.items()
        )
        demand, decay = ozone_chemistry(doc, temperature)
        self._generator.append(dose)
        inlet = np.maximum(0.95 * self._generator.popleft() - demand, 0)
        self._analyser.append(self._cells.step(inlet, water["contactor_flow"] / self._plant.cell, decay))
        self.outlet = self._analyser.popleft()


PROCESSES: dict[str, type[Settler] | type[Contactor]] = {"alum": Settler, "ozone": Contactor}
FLOW_AT = {"alum": "flow", "ozone": "contactor_flow"}
