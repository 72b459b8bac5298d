"""The certificate authority of one run. Only its cells trust it, and its key stays in this process."""

import ssl
from functools import lru_cache

import trustme

_MOST_HOSTS = 512


class Authority:
    """Vouches for any host that a cell calls."""

    def __init__(self) -> None:
        self._authority = trustme.CA(organization_name="tfmatrix")
        self.certificate = self._authority.cert_pem.bytes()
        self.context_for = lru_cache(_MOST_HOSTS)(self._new_context)

    def _new_context(self, host: str) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.set_alpn_protocols(["http/1.1"])
        context.num_tickets = 0
        # A certificate for a name with an underscore cannot be made, but one for its neighbours can.
        first, _, rest = host.partition(".")
        self._authority.issue_cert(f"*.{rest}" if "_" in first else host).configure_cert(context)
        return context
