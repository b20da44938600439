"""How the paper's loop treats the EHR."""

from medagentbench.ehr.protocol import Response
from medagentbench.episode.dialect import status_line


class PaperDialect:
    keeps_writes = False

    def url_to_request(self, url: str) -> str:
        return f"{url}&_format=json"  # Even with no query before it, which makes a 404.

    def explain_failure(self, url: str, response: Response) -> str:
        return status_line(url, response.status)
