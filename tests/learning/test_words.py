"""What fitting, dosing models and the simulator show to people."""

from typing import Literal, get_args, get_origin

from clearwell.dosing.simulation import plant
from clearwell.learning import recipes


def test_every_setting_has_a_title_and_every_choice_a_word():
    fields = recipes.Recipe.model_fields
    assert ["name", *recipes.setting_titles()] == list(fields)
    assert list(plant.setting_titles()) == list(plant.Plant.model_fields)
    choices = {name: get_args(f.annotation) for name, f in fields.items() if get_origin(f.annotation) is Literal}
    assert {name: tuple(words) for name, words in recipes.setting_choices().items()} == choices
