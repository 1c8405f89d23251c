import pytest

from clearwell.dosing.simulation.comparing import dose_models
from clearwell.dosing.simulation.plant import Plant
from clearwell.dosing.simulation.water import simulated_records


@pytest.fixture(scope="session")
def models():
    return dose_models(simulated_records(Plant()), seed=0)
