"""How the paper's loop treats the EHR."""

from medagentbench.ehr.protocol import Response
from medagentbench.simulators.ehr.dialect import ClinicalDialect, status_line


class PaperDialect:
    keeps_writes = False

    def url_to_request(self, url: str) -> str:
        return f"{url}&_format=json"  # Even with no query before it, which makes a 404.

    def explain_failure(self, url: str, response: Response) -> str:
        if response.status in (413, 414) and "the limit of" in response.text:  # Ours, so the paper has no text for it.
            return ClinicalDialect().explain_failure(url, response)
        return status_line(url, response.status)
