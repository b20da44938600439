"""Procedure and diagnosis codes as people type them, brought to one spelling."""

import re
from collections.abc import Iterable, Sequence
from typing import Annotated

from pydantic import AfterValidator, AliasChoices, BeforeValidator

DIAGNOSIS_FIELD = AliasChoices("diagnosisCodes", "diagnosisCode", "diagnosis_code", "diagnoses", "diagnosis")
CPT_FIELD = AliasChoices("cptCode", "cpt")
CPT_LIST_FIELD = AliasChoices("cptCodes", "cptCode", "cpt_code", "cpt")


def _cpt(code: str) -> str:
    if not re.fullmatch(r"[A-Z0-9]{5}", code := code.upper()):
        raise ValueError(
            "a CPT or HCPCS code has five characters, such as 72148; in YAML, quote one that starts with 0"
        )
    return code


def _diagnosis(code: str) -> str:
    if not (match := re.fullmatch(r"([A-Z]\d[A-Z0-9])\.?([A-Z0-9]{0,4})", code.upper())):
        raise ValueError("give an ICD-10 code alone, such as M54.5")
    return f"{match[1]}.{match[2]}".removesuffix(".")


def _is_prefix(pattern: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z0-9.]*\*", pattern))


def as_list(codes: object) -> object:
    return re.findall(r"[^\s,;]+", str(codes)) if isinstance(codes, str | int) else codes


Cpt = Annotated[str, AfterValidator(_cpt)]
Diagnoses = Annotated[list[Annotated[str, AfterValidator(_diagnosis)]], BeforeValidator(as_list)]
CptPatterns = Annotated[
    list[Annotated[str, AfterValidator(lambda text: text.upper() if _is_prefix(text) else _cpt(text))]],
    BeforeValidator(as_list),
]
DiagnosisPatterns = Annotated[
    list[Annotated[str, AfterValidator(lambda text: text.upper() if _is_prefix(text) else _diagnosis(text))]],
    BeforeValidator(as_list),
]


def any_match(patterns: Sequence[str], codes: Iterable[str]) -> bool:
    """A pattern is a whole code, or its start followed by `*`."""
    prefixes = tuple(pattern[:-1].replace(".", "") for pattern in patterns if pattern.endswith("*"))
    return any(code in patterns or code.replace(".", "").startswith(prefixes) for code in codes)
