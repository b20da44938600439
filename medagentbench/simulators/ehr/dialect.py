"""How the EHR answers an agent: how URLs are built, what becomes of writes, and how errors are worded."""

import json
import re
from typing import Protocol

from medagentbench.ehr.protocol import Response


class Dialect(Protocol):
    @property
    def keeps_writes(self) -> bool:
        """Whether writes are stored, or refused with a reason. If not, any JSON is acknowledged and forgotten."""

    def url_to_request(self, url: str) -> str: ...

    def explain_failure(self, url: str, response: Response) -> str: ...


def status_line(url: str, status: int) -> str:
    """A failed request, worded as `requests` words it."""
    import requests  # Slow to import, and most episodes never need it.

    try:
        url = requests.Request("GET", url).prepare().url or url
    except requests.RequestException:
        url = requests.utils.requote_uri(url)
    return f"{status} {'Server' if status >= 500 else 'Client'} Error:  for url: {url}"


class ClinicalDialect:
    """Answers as a real server would, and says why it refuses."""

    keeps_writes = True

    def url_to_request(self, url: str) -> str:
        # Graders read the pages too, so they are JSON whatever was asked for.
        url = re.sub(r"(?<=[?&])_format=[^&]*", "_format=json", url)
        return f"{url}{'&' if '?' in url else '?'}_format=json"

    def explain_failure(self, url: str, response: Response) -> str:
        try:
            reason = " ".join(issue["diagnostics"] for issue in json.loads(response.text)["issue"])
        except (ValueError, LookupError, TypeError):
            reason = response.text[:500]
        return f"{status_line(url, response.status)}\n{reason}"
