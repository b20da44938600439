from collections import Counter
from datetime import UTC, datetime

import pytest

from medagentbench.ehr.synthetic.names import FAMILY_NAMES
from medagentbench.ehr.synthetic.people import draw_person
from medagentbench.ehr.synthetic.rng import Rng
from medagentbench.fhir.elements import folded


def test_a_child_is_the_same_whatever_its_parent_has_drawn():
    used = Rng("suite", 1)
    used.random()
    assert used.child("a").random() == Rng("suite", 1).child("a").random() != used.child("b").random()


def test_the_parts_of_a_key_do_not_run_together():
    assert Rng(1, 23).random() != Rng(12, 3).random()


def test_integers_reach_both_ends():
    rng = Rng("ends")
    assert {rng.integer(-1, 2) for _ in range(200)} == {-1, 0, 1, 2}


def test_weights_are_followed():
    rng = Rng("weights")
    counts = Counter(rng.weighted({"never": 0, "often": 3, "seldom": 1}) for _ in range(2000))
    assert counts["never"] == 0
    assert 1400 < counts["often"] < 1600


def test_a_sample_repeats_nothing():
    sample = Rng("sample").sample(range(10), 10)
    assert sorted(sample) == list(range(10)) != sample


def test_impossible_draws_are_refused():
    with pytest.raises(ValueError, match="3 of 2"):
        Rng().sample("ab", 3)
    with pytest.raises(ValueError, match="no integer"):
        Rng().integer(2, 1)


@pytest.mark.parametrize("day", [(2024, 2, 29), (2023, 3, 1), (2023, 12, 31), (2024, 1, 1)])
def test_a_person_has_the_age_and_gender_asked_for(day):
    now = datetime(*day, tzinfo=UTC)
    people = [draw_person(Rng(n), "S1", now, "train", (64, 65), "male") for n in range(1000)]
    assert {(person.age_on(now.date()), person.gender) for person in people} == {(64, "male"), (65, "male")}


def test_the_pools_share_no_family_name_even_without_accents():
    frozen, train = ({folded(name) for name in FAMILY_NAMES[pool]} for pool in ("frozen", "train"))
    assert frozen.isdisjoint(train)
