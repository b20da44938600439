"""A resource as one row of a table. It goes by shape and not by type, so an unknown field is shown like any other.

RowWriter().row(observation).cells == {"code": "Potassium (K [1])", "valueQuantity": "3.9 mmol/L", ...}
"""

from typing import Any, NamedTuple

from medagentbench.fhir.attachments import attachment_text, is_attachment, without_markup
from medagentbench.fhir.codec import dumps
from medagentbench.fhir.resource import Resource

_UCUM = "http://unitsofmeasure.org"
_BOOKKEEPING = frozenset(("versionId", "lastUpdated", "source", "profile"))
_CONCEPT = frozenset(("coding", "text"))
_CODING = frozenset(("system", "code", "display"))
_QUANTITY = frozenset(("value", "comparator", "unit", "system", "code"))
_REFERENCE = frozenset(("reference", "display", "identifier"))


class Row(NamedTuple):
    cells: dict[str, str]  # By the element's path.
    prose: list[tuple[str, str]]  # Notes and conclusions, each with its path.


class RowWriter:
    """Writes the rows of one page, which share their footnotes."""

    def __init__(self) -> None:
        self.systems: dict[str, int] = {}  # The footnote of each code system.
        self.left_out_narrative = False
        self._prose: list[tuple[str, str]] = []

    def row(self, resource: Resource) -> Row:
        cells: dict[str, str] = {}
        self._prose = []
        for name, value in resource.items():
            if name == "meta" and isinstance(value, dict):
                if not value.keys() <= _BOOKKEEPING:
                    self._spread({key: value[key] for key in value if key not in _BOOKKEEPING}, name, cells)
            elif name == "text" and isinstance(value, dict) and isinstance(value.get("div"), str):
                if value.get("status") == "generated":  # By FHIR's rules it only repeats the other fields.
                    self.left_out_narrative = True
                else:
                    self._prose.append((name, without_markup(value["div"])))
            elif name == "conclusion" and isinstance(value, str):
                self._prose.append((name, value))
            elif name == "data" and is_attachment(resource):
                cells[name] = self._data(resource, name)
            elif name not in ("resourceType", "id"):
                self._spread(value, name, cells)
        return Row(cells, self._prose)

    def _spread(self, value: Any, path: str, cells: dict[str, str]) -> None:
        """Give each part of an element a column, down to datatypes and to lists of several."""
        if type(value) is str:
            cells[path] = value
            return
        if type(value) is list and len(value) == 1:
            value = value[0]
        if type(value) is not dict:
            cells[path] = self._inline(value, path)
        elif (text := self._datatype(value, path)) is not None:
            cells[path] = text
        else:
            for name, item in self._parts(value, path).items():
                self._spread(item, f"{path}.{name}", cells)

    def _inline(self, value: Any, path: str) -> str:
        if isinstance(value, str):
            return value
        if isinstance(value, list):
            return "; ".join([self._inline(item, path) for item in value])
        if not isinstance(value, dict):
            return dumps(value)
        if (text := self._datatype(value, path)) is not None:
            return text
        parts = [f"{name}: {self._inline(item, f'{path}.{name}')}" for name, item in self._parts(value, path).items()]
        return f"{{{', '.join(parts)}}}"

    def _parts(self, element: dict[str, Any], path: str) -> dict[str, Any]:
        return element | {"data": self._data(element, path)} if is_attachment(element) else element

    def _data(self, attachment: dict[str, Any], path: str) -> str:
        if (text := attachment_text(attachment)) is None:
            return "(not text; read the record for it)"
        self._prose.append((path, text))
        return "(under the row)"

    def _datatype(self, element: dict[str, Any], path: str) -> str | None:
        """None unless it is one of the common datatypes, with no part beyond those that its short form shows."""
        names = element.keys()
        if names <= _CONCEPT:
            return self._concept(element)
        if "reference" in element and names <= _REFERENCE:
            return self._reference(element, path)
        if isinstance(element.get("value"), int | float) and names <= _QUANTITY:
            return self._quantity(element)
        if _is_coding(element):
            return self._coding(element)
        if len(element) == 2 and isinstance(url := element.get("url"), str) and path.lower().endswith("extension"):
            name, value = next(pair for pair in element.items() if pair[0] != "url")
            text = self._inline(value, f"{path}.{name}")
            return f"{url.rpartition('/')[2]} = {f'({text})' if name == 'extension' else text}"
        return None

    def _concept(self, concept: dict[str, Any]) -> str | None:
        codings, text = concept.get("coding", []), concept.get("text", "")
        if not (isinstance(text, str) and isinstance(codings, list) and all(map(_is_coding, codings))):
            return None
        parts = [self._coding(coding) for coding in codings]
        if text and not any(text in (coding.get("display"), coding["code"]) for coding in codings):
            parts.insert(0, text)
        return " = ".join(parts)

    def _coding(self, coding: dict[str, Any]) -> str:
        code, display = coding["code"], coding.get("display")
        footnoted = f"{code}{self._footnote(coding.get('system'))}"
        return footnoted if display in (None, code) else f"{display} ({footnoted})"

    def _quantity(self, quantity: dict[str, Any]) -> str:
        unit, code, system = quantity.get("unit"), quantity.get("code"), quantity.get("system")
        text = f"{quantity.get('comparator', '')}{dumps(quantity['value'])}"
        if unit or code:
            text += f" {unit or code}"
        if unit and code and unit != code:
            text += f" ({code})"
        return text if system == _UCUM else text + self._footnote(system)

    def _reference(self, reference: dict[str, Any], path: str) -> str:
        text, identifier = self._inline(reference["reference"], path), reference.get("identifier")
        if "display" in reference:
            text += f" ({reference['display']})"
        repeats_the_id = isinstance(identifier, dict) and text.endswith(f"/{identifier.get('value')}")
        if identifier and not repeats_the_id:
            text += f" {self._inline(identifier, path)}"
        return text

    def _footnote(self, system: object) -> str:
        return f" [{self.systems.setdefault(str(system), len(self.systems) + 1)}]" if system else ""


def _is_coding(element: object) -> bool:
    return isinstance(element, dict) and isinstance(element.get("code"), str) and element.keys() <= _CODING
