"""One request to a JSON service, with each failure worded for the owner."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from kairos import deadline
from kairos.errors import Refusal
from kairos.llm.messages import well_formed

TIMEOUT = 20.0
MOST_BYTES = 4 << 20

Shape = TypeVar("Shape", bound=BaseModel)

_CAUSES = {
    401: "密钥不对或已失效",
    402: "账户余额不足",
    403: "没有权限",
    404: "没有这个接口，请检查地址",
    429: "请求太频繁或额度用完了，稍后再试",
}


def request(
    service: str,
    url: str,
    *,
    params: Mapping[str, str | float] | None = None,
    body: Mapping[str, Any] | None = None,
    key: str = "",
    causes: Mapping[int, str] | None = None,
) -> Any:
    """A POST of `body`, or else a GET. `service` is what the owner calls it."""
    import httpx2

    from kairos import network

    headers = {"Authorization": f"Bearer {key}"} if key else {}

    def send() -> httpx2.Response:
        with network.client(max_bytes=MOST_BYTES, timeout=TIMEOUT) as http:
            return http.request("POST" if body else "GET", url, params=params, json=body, headers=headers)

    try:
        response = deadline.within(TIMEOUT, send)
    except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError) as error:
        raise Refusal(f"连不上{service}，稍后再试。{network.proxy_advice(url)}") from error
    if not response.is_success:
        cause = {**_CAUSES, **(causes or {})}.get(response.status_code, "请求没有成功")
        raise Refusal(f"{service}：{cause}（HTTP {response.status_code}）。")
    try:
        return well_formed(response.json())
    except (ValueError, RecursionError) as error:
        raise unreadable(service) from error


def get(service: str, shape: type[Shape], url: str, params: Mapping[str, Any]) -> Shape:
    try:
        return shape.model_validate(request(service, url, params=params))
    except ValidationError as error:
        raise unreadable(service) from error


def unreadable(service: str) -> Refusal:
    return Refusal(f"{service}的回答看不懂，请检查设置里的地址。")
