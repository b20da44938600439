"""The studies that are ordered."""

from typing import NamedTuple

from medagentbench.tasks.authoring.workflow.kit import Service
from medagentbench.tasks.workflows.prior_auth import facts


class Site(NamedTuple):
    name: str
    complaint: str
    icd_10: str


class Study(NamedTuple):
    service: Service
    cpt: str
    criteria: type[facts.Criteria]
    sites: tuple[Site, ...]
    red_flag: str  # As the plan's criteria name it.
    is_spine: bool

    @property
    def name(self) -> str:
        return self.service.name


def _spine(region: str, cpt: str, criteria: type[facts.Criteria], complaint: str, icd_10: str, flag: str) -> Study:
    service = Service(f"MRI-{region[0].upper()}SPINE", f"MRI {region} spine")
    return Study(service, cpt, criteria, (Site(f"{region} spine", complaint, icd_10),), flag, is_spine=True)


def _joint(joint: str, cpt: str, criteria: type[facts.Criteria], icd_10: str, flag: str) -> Study:
    sides = (("right", 1), ("left", 2))
    sites = tuple(Site(f"{side} {joint}", f"Pain in {side} {joint}", f"{icd_10}{digit}") for side, digit in sides)
    return Study(Service(f"MRI-{joint.upper()}", f"MRI {joint}"), cpt, criteria, sites, flag, is_spine=False)


LUMBAR = _spine(
    "lumbar",
    "72148",
    facts.LumbarCriteria,
    "Lumbar radiculopathy",
    "M54.16",
    "weakness of a leg or foot on examination",
)
THORACIC = _spine(
    "thoracic", "72146", facts.ThoracicCriteria, "Pain in thoracic spine", "M54.6", "loss of sensation on the trunk"
)
CERVICAL = _spine(
    "cervical",
    "72141",
    facts.CervicalCriteria,
    "Cervical radiculopathy",
    "M54.12",
    "weakness of an arm or hand on examination",
)
KNEE = _joint("knee", "73721", facts.KneeCriteria, "M25.56", "a knee that is locked, and cannot be fully straightened")
SHOULDER = _joint(
    "shoulder", "73221", facts.ShoulderCriteria, "M25.51", "inability to hold the raised arm up against gravity"
)
STUDIES = {study.cpt: study for study in (LUMBAR, THORACIC, CERVICAL, KNEE, SHOULDER)}
RADIOGRAPHS = Service("XR", "Radiographs")


def neighbours(study: Study, site: Site) -> list[Site]:
    """Sites whose records are easily taken for this one's: the other side, or another part of the spine."""
    alike = [each for each in STUDIES.values() if each.is_spine] if study.is_spine else [study]
    return [other for each in alike for other in each.sites if other != site]
