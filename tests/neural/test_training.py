import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

from clearwell.neural import (
    ABPM,
    LBFGS,
    BPClassifier,
    BPRegressor,
    Genetic,
    LevenbergMarquardt,
    Momentum,
    RBFRegressor,
    SearchSpace,
    Swarm,
)
from clearwell.neural.genetic import roulette_shares

RNG = np.random.default_rng(0)
X = RNG.uniform(-2, 2, (120, 2))
Y = np.sin(X[:, 0]) + 0.3 * X[:, 1] ** 2
SEARCHES = [Swarm(steps=150), Genetic(steps=400), Genetic(steps=400, adaptive=True)]
DESCENTS = [Momentum(), ABPM(), LevenbergMarquardt(), LevenbergMarquardt(evidence=False), LBFGS()]
BOX = SearchSpace(np.zeros(4), np.full(4, 2.0))


def bowl(population):
    return np.square(population - 1).sum(axis=1)


@parametrize_with_checks([BPRegressor(), BPClassifier(), RBFRegressor()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", [BPRegressor, RBFRegressor])
@pytest.mark.parametrize("descent", DESCENTS, ids=repr)
@pytest.mark.parametrize("search", [None, *SEARCHES], ids=repr)
def test_any_search_combines_with_any_descent(estimator, search, descent):
    model = estimator(hidden=6, search=search, descent=descent).fit(X, Y)
    assert model.score(X, Y) > 0.95
    assert [run.method for run in model.runs_] == [type(stage).__name__ for stage in (search, descent) if stage]
    if search:
        assert model.runs_[1].best[0] == pytest.approx(model.runs_[0].best[-1], rel=1e-3)
    for run in model.runs_:
        assert (np.diff(run.best) <= 0).all()
        assert (run.mean >= run.best).all()


@pytest.mark.parametrize("search", SEARCHES, ids=repr)
def test_a_search_finds_the_minimum_and_ranks_broken_fitness_last(search):
    def broken_on_one_side(population):
        return np.select([population[:, 0] < -1, population[:, 0] < 0], [np.nan, -np.inf], bowl(population))

    run = search.run(broken_on_one_side, BOX, np.random.default_rng(0))
    np.testing.assert_allclose(run.weights, 1, atol=0.05)
    assert np.isfinite(run.mean).all()
    assert (run.stopped, len(run.best), run.evaluations) == ("steps", search.steps + 1, 40 * (search.steps + 1))


@pytest.mark.parametrize("search", [Swarm, Genetic])
def test_a_search_says_why_it_stopped(search):
    rng = np.random.default_rng(0)
    reached = search(goal=0.1).run(bowl, BOX, rng)
    assert reached.stopped == "goal"
    assert reached.best[-1] <= 0.1 < reached.best[-2]
    flat = search(patience=5).run(lambda population: np.ones(len(population)), BOX, rng)
    assert (flat.stopped, len(flat.best)) == ("stalled", 6)
    assert search(steps=3).run(lambda population: np.full(len(population), np.nan), BOX, rng).stopped == "diverged"


def test_a_descent_that_blows_up_keeps_its_best_weights():
    model = BPRegressor(descent=Momentum(rate=1e4, adaptive=False)).fit(X, Y)
    assert model.runs_[0].stopped == "diverged"
    assert np.isfinite(model.predict(X)).all()


@pytest.mark.parametrize(
    ("rule", "expected"),
    [("constant", [0.65] * 3), ("linear", [0.9, 0.65, 0.4]), ("quadratic", [0.9, 0.775, 0.4]), (0.7, [0.7] * 3)],
)
def test_inertia_rules(rule, expected):
    assert [Swarm(inertia=rule).inertia_at(k) for k in (0, 25, 50)] == pytest.approx(expected)


def test_roulette_is_proportional_to_one_over_error():
    np.testing.assert_allclose(roulette_shares(np.array([1, 2, 2, np.inf])), [0.5, 0.25, 0.25, 0])


def test_the_elite_survive_unchanged():
    lowest = []

    def watched(population):
        lowest.append(bowl(population).min())
        return bowl(population)

    Genetic(mutation=1, mutation_scale=5).run(watched, BOX, np.random.default_rng(0))
    assert (np.diff(lowest) <= 0).all()


def test_evidence_stops_a_wide_network_from_fitting_noise():
    rng = np.random.default_rng(1)
    x = rng.standard_normal((440, 3))
    y = x[:, 0] + 0.5 * rng.standard_normal(440)
    tuned, free = (
        BPRegressor(hidden=15, descent=LevenbergMarquardt(evidence=evidence)).fit(x[:40], y[:40]).score(x[40:], y[40:])
        for evidence in (True, False)
    )
    assert tuned > 0.7 > free + 0.1


def test_several_outputs_in_any_units():
    targets = np.column_stack([5000 + 300 * Y, 1e-3 * X[:, 0]])
    model = BPRegressor(linear_path=True).fit(1e4 * X + 1e6, targets)
    assert model.score(1e4 * X + 1e6, targets) > 0.99


@pytest.mark.parametrize("loss", ["squared", "log"])
def test_the_classifier_separates_curved_classes(loss):
    labels = np.array(["low", "mid", "high"])[np.digitize(Y, [0, 0.8])]
    assert BPClassifier(loss=loss, search=Genetic(steps=20)).fit(X, labels).score(X, labels) > 0.93


def test_a_grid_search_reaches_the_swarm_settings():
    grid = GridSearchCV(BPRegressor(search=Swarm(), descent=None), {"search__steps": [1, 80]}, cv=2).fit(X, Y)
    assert grid.best_params_ == {"search__steps": 80}


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"hidden": 0}, "hidden"),
        ({"activation": "relu"}, "activation"),
        ({"search": Swarm(inertia="cubic")}, "inertia"),
        ({"search": Genetic(size=2)}, "size"),
        ({"descent": None}, "search"),
        ({"loss": "log"}, "logistic"),
    ],
)
def test_a_bad_setting_is_named(settings, named):
    with pytest.raises(ValueError, match=named):
        BPRegressor(**settings).fit(X, Y)
