"""Invented patients.

person = draw_person(Rng("builtin", 7), "S1234567", now, "frozen", ages=(65, 90))
"""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Literal

from medagentbench.ehr.synthetic.names import FAMILY_NAMES, GIVEN_NAMES
from medagentbench.ehr.synthetic.rng import Rng

Gender = Literal["female", "male"]
Pool = Literal["frozen", "train"]
GENDERS: tuple[Gender, ...] = ("female", "male")


@dataclass(frozen=True, slots=True)
class Person:
    mrn: str
    """Also the id of the Patient resource."""
    given: str
    family: str
    gender: Gender
    birth_date: date

    @property
    def name(self) -> str:
        return f"{self.given} {self.family}"

    def age_on(self, day: date) -> int:
        born = self.birth_date
        return day.year - born.year - ((day.month, day.day) < (born.month, born.day))


def draw_person(
    rng: Rng, mrn: str, now: datetime, pool: Pool, ages: tuple[int, int] = (24, 91), gender: Gender | None = None
) -> Person:
    """Someone whose age at `now` is within `ages`, both ends included. As in a hospital, older is likelier."""
    gender = gender or rng.choice(GENDERS)
    age = max(rng.integer(*ages), rng.integer(*ages))
    # Counting from the first of the month avoids 29 February; the margins keep the age exact.
    birthday = date(now.year - age, now.month, 1) + timedelta(days=now.day - 1 - rng.integer(1, 363))
    return Person(mrn, rng.choice(GIVEN_NAMES[gender]), rng.choice(FAMILY_NAMES[pool]), gender, birthday)
