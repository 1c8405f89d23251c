import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clearwell.neural import BPNetwork, Objective, RBFNetwork, kernels
from clearwell.neural.levenberg import LocalModel

FORMS = [
    (unit, output, loss)
    for unit in ("tanh", "logistic", "gaussian")
    for output in ("linear", "logistic")
    for loss in ("squared", "absolute", "huber", "log")
    if (output, loss) != ("linear", "log")
]


def problem(form, rng, rows=21, inputs=3, hidden=5, outputs=2, linear_path=True):
    unit, output, loss = form
    shape = (inputs, hidden, outputs, output, linear_path)
    network = RBFNetwork(*shape) if unit == "gaussian" else BPNetwork(*shape, unit)
    x, y = rng.standard_normal((rows, inputs)), rng.random((rows, outputs))
    return Objective(network, x, y, rng.random((rows, outputs)) + 0.1, loss, decay=0.03, delta=0.4)


def oracle(objective, weights, unit):
    """The definition, written out one unit at a time."""
    network, x, y = objective.network, objective.x, objective.y
    genes = iter(weights)

    def take(*shape):
        return np.array([next(genes) for _ in range(np.prod(shape))]).reshape(shape)

    first, offsets = take(network.hidden, network.inputs), take(network.hidden)
    second, biases = take(network.outputs, network.hidden), take(network.outputs)
    sums = biases + (x @ take(network.outputs, network.inputs).T if network.linear_path else np.zeros(y.shape))
    for h in range(network.hidden):
        if unit == "gaussian":
            value = np.exp(-((x - first[h]) ** 2).sum(axis=1) / (2 * np.exp(offsets[h]) ** 2))
        else:
            z = x @ first[h] + offsets[h]
            value = np.tanh(z) if unit == "tanh" else 1 / (1 + np.exp(-z))
        sums += np.outer(value, second[:, h])
    out = 1 / (1 + np.exp(-sums)) if network.output == "logistic" else sums
    loss = {
        "squared": lambda: (out - y) ** 2,
        "absolute": lambda: abs(out - y),
        "huber": lambda: 2 * 0.4**2 * (np.sqrt(1 + ((out - y) / 0.4) ** 2) - 1),
        "log": lambda: 2 * (y * np.log1p(np.exp(-sums)) + (1 - y) * np.log1p(np.exp(sums))),
    }[objective.loss]()
    return ((objective.weight * loss).sum() + 0.03 * weights @ weights) / objective.weight.sum()


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    form=st.sampled_from(FORMS),
    rows=st.sampled_from([1, 15, 16, 17, 100, 1100]),
    sizes=st.tuples(st.integers(1, 9), st.integers(1, 9), st.integers(1, 3), st.booleans()),
    reach=st.sampled_from([0.3, 1, 4]),
)
def test_the_kernel_and_the_numpy_path_match_the_oracle(form, rows, sizes, reach):
    rng = np.random.default_rng(rows)
    objective = problem(form, rng, rows, *sizes)
    population = reach * objective.network.start_space().draw(rng, 3).astype(float)
    expected = [oracle(objective, weights, form[0]) for weights in population]
    np.testing.assert_allclose(objective.fitness(population), expected, rtol=1e-4, atol=1e-5)
    np.testing.assert_allclose([objective.value(weights) for weights in population], expected, rtol=1e-9)


@pytest.mark.parametrize("form", FORMS, ids="-".join)
def test_gradient_and_jacobian_match_finite_differences(form):
    rng = np.random.default_rng(1)
    objective = problem(form, rng)
    weights = objective.network.start_space().draw(rng, 1)[0].astype(float)
    nudges = 1e-6 * np.eye(len(weights))
    expected = np.array([objective.value(weights + d) - objective.value(weights - d) for d in nudges]) / 2e-6
    np.testing.assert_allclose(objective.value_and_gradient(weights)[1], expected, atol=1e-7)
    ((jacobian, residual),) = objective.linearise(weights)
    gradient = 2 * (jacobian.T @ residual + objective.decay * weights) / objective.total_weight
    np.testing.assert_allclose(gradient, expected, atol=1e-7)


@pytest.mark.parametrize("rows", [5, 200], ids=["sample space", "weight space"])
def test_the_levenberg_step_solves_the_normal_equations(rows):
    rng = np.random.default_rng(2)
    objective = problem(FORMS[0], rng, rows)
    weights = rng.standard_normal(objective.network.size)
    ((jacobian, residual),) = objective.linearise(weights)
    gram, model = jacobian.T @ jacobian, LocalModel(objective, weights)
    expected = np.linalg.solve(gram + 0.7 * np.eye(len(weights)), -(jacobian.T @ residual + 0.2 * weights))
    np.testing.assert_allclose(model.step(decay=0.2, damping=0.5), expected, atol=1e-9)
    eigenvalues = np.linalg.eigvalsh(gram)
    assert model.effective_weights(0.2) == pytest.approx((eigenvalues / (eigenvalues + 0.2)).sum())


@pytest.mark.parametrize("form", FORMS, ids="-".join)
def test_a_nan_in_any_gene_gives_no_finite_score(form):
    objective = problem(form, np.random.default_rng(3))
    undecayed = Objective(objective.network, objective.x, objective.y, objective.weight, objective.loss)
    population = np.where(np.eye(objective.network.size), np.nan, 0.1)
    assert not np.isfinite(undecayed.fitness(population)).any()


def test_shapes_are_checked_before_the_kernel_runs():
    objective = problem(FORMS[0], np.random.default_rng(4))
    with pytest.raises(ValueError, match="needs 38 weights"):
        objective.fitness(np.zeros((2, 5)))
    with pytest.raises(ValueError, match="shapes"):
        Objective(objective.network, objective.x, objective.y[:3], objective.weight)


def moved(inertia, c1, c2, top_speed=9.0, key=7):
    position, velocity = np.zeros((40, 500), np.float32), np.ones((40, 500), np.float32)
    own_best, leader = np.full_like(position, 2), np.full(500, -3, np.float32)
    limits = np.full(500, top_speed, np.float32)
    kernels.move_swarm(position, velocity, own_best, leader, limits, (inertia, c1, c2), np.uint32(key))
    np.testing.assert_array_equal(position, velocity)
    return velocity


def test_the_swarm_moves_by_its_formula_with_independent_uniform_draws():
    r1, r2 = moved(0.0, 1.0, 0.0) / 2, moved(0.0, 0.0, 1.0) / -3
    expected = np.clip(0.7 + 1.49 * r1 * 2 + 1.2 * r2 * -3, -1.5, 1.5)
    np.testing.assert_allclose(moved(0.7, 1.49, 1.2, top_speed=1.5), expected, atol=1e-5)
    for draws in (r1, r2):
        np.testing.assert_allclose(np.quantile(draws, [0, 0.25, 0.5, 0.75, 1]), [0, 0.25, 0.5, 0.75, 1], atol=0.015)
    for other in (r2, np.roll(r1, 1), moved(0.0, 1.0, 0.0, key=8)):
        assert abs(np.corrcoef(r1.ravel(), other.ravel())[0, 1]) < 0.03
