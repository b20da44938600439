"""Read an EHR's replies as a client does."""

import json

from medagentbench.ehr.embedded import LocalEhr
from medagentbench.ehr.memory_source import MemorySource
from medagentbench.fhir.address import target_of


def ehr_of(*resources):
    return LocalEhr(MemorySource(resources))


async def page_of(ehr, target):
    status, text = await ehr.get(target)
    assert status == 200, f"{target}: {text}"
    return json.loads(text)


def ids_in(page):
    return [entry["resource"]["id"] for entry in page.get("entry", [])]


async def ids_found(ehr, target):
    return [resource["id"] for resource in await ehr.find(target)]


def link_in(page, relation):
    return next((link["url"] for link in page["link"] if link["relation"] == relation), None)


async def follow(ehr, page, relation="next"):
    """As the text protocol asks for it, with a second `_format`. None if there is no such link."""
    url = link_in(page, relation)
    return url and await page_of(ehr, target_of(f"{url}&_format=json", ehr.base))
