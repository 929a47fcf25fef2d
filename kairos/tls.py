"""The trusted certificates, loaded once: each load takes about 40 ms and 2 MB."""

from functools import cache
from ssl import SSLContext


@cache
def trusted() -> SSLContext:
    import httpx2

    return httpx2.create_ssl_context()
