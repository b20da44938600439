"""The signed JWT by which a service knows its caller, and the key set that checks it.

The key is made when it is first needed, and lasts as long as the process. A service that pins its callers' keys needs
one that outlasts it: name a PEM file in `MEDAGENTBENCH_CDS_KEY`.
"""

import os
import time
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

from medagentbench.errors import UsageError
from medagentbench.simulators.fields import Json

KEY_VAR = "MEDAGENTBENCH_CDS_KEY"
_LIFETIME_SECONDS = 300
_LEAST_RSA_BITS = 2048


class SigningKey(NamedTuple):
    private: Any
    public: Json  # As a JWK.

    @property
    def key_set(self) -> Json:
        return {"keys": [self.public]}

    def token(self, issuer: str, audience: str, key_set_url: str | None) -> str:
        import jwt

        now = int(time.time())  # A service checks it against its own clock, and not the session's.
        claims = {"iss": issuer, "aud": audience, "iat": now, "exp": now + _LIFETIME_SECONDS, "jti": str(uuid4())}
        headers = {"kid": self.public["kid"]} | ({"jku": key_set_url} if key_set_url else {})
        return jwt.encode(claims, self.private, self.public["alg"], headers)


def signing_key() -> SigningKey:
    """Raises `UsageError` if the operator's file holds no key that will do."""
    return _key_from(os.environ.get(KEY_VAR, "").strip())


@cache
def _key_from(path: str) -> SigningKey:
    # These are slow to import, and most sessions call no service.
    import jwt
    from cryptography.hazmat.primitives.asymmetric import ec, rsa
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    try:
        key = load_pem_private_key(Path(path).read_bytes(), None) if path else ec.generate_private_key(ec.SECP384R1())
    except (OSError, ValueError, TypeError):
        key = None
    if isinstance(key, ec.EllipticCurvePrivateKey) and isinstance(key.curve, ec.SECP384R1):
        algorithm = "ES384"
    elif isinstance(key, rsa.RSAPrivateKey) and key.key_size >= _LEAST_RSA_BITS:
        algorithm = "RS384"
    else:
        raise UsageError(
            f"{KEY_VAR} must name a PEM file with an unencrypted private key: P-384, or RSA of {_LEAST_RSA_BITS} bits "
            "or more. Make one with: openssl ecparam -name secp384r1 -genkey -noout -out cds.pem"
        )
    public = jwt.get_algorithm_by_name(algorithm).to_jwk(key.public_key(), as_dict=True)
    public.pop("key_ops", None)  # A JWK should not have both this and `use`.
    key_id = sha256(repr(sorted(public.items())).encode()).hexdigest()[:16]
    return SigningKey(key, public | {"kid": key_id, "use": "sig", "alg": algorithm})
