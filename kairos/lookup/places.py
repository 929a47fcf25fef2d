"""The place that a name means, from Open-Meteo's gazetteer, where a bare name may find only a village."""

import re
from collections.abc import Iterator
from functools import partial

from pydantic import BaseModel, Field

from kairos.errors import Refusal
from kairos.lookup import json_api
from kairos.text.folding import fold, traditional
from kairos.text.patterns import regex
from kairos.workers import in_background

SERVICE = "天气服务"
CITY_POPULATION = 100_000

# The gazetteer does not index provinces.
_PROVINCE = regex(
    "(?:中国)?(?:(河北|山西|辽宁|吉林(?!市)|黑龙江|江苏|浙江|安徽|福建|江西|山东|河南|湖北|湖南|广东|海南|四川|贵州"
    "|云南|陕西|甘肃|青海|台湾|内蒙古|广西|西藏|宁夏|新疆)(?:省|(?:壮族|回族|维吾尔)?自治区)?)?(.*)"
)
_RANK = regex("(?<=..)(?:特别行政区|特别市|[市县区镇]$|市.+)")


class Place(BaseModel):
    name: str = Field(max_length=200)
    latitude: float
    longitude: float
    feature_code: str = "PPL"
    """GeoNames' kind: `PPL` a settlement, `PPLC` a capital, `PPLA` to `PPLA5` a seat of government."""
    country_code: str = "CN"
    country: str = Field("", max_length=200)
    admin1: str = Field("", max_length=200)
    admin2: str = ""
    population: int = 0

    @property
    def full_name(self) -> str:
        """With its province, or its country if that is not China, since many towns share a name."""
        province = "" if fold(self.admin1[:2]) in fold(self.name) else self.admin1
        region = " ".join(filter(None, ("" if self.country_code == "CN" else self.country, province)))
        return f"{self.name}（{region}）" if region else self.name

    @property
    def is_well_known(self) -> bool:
        """Whether its bare name may be taken to mean it. Many county seats in China have no population."""
        seats = ("PPLC", "PPLA", "PPLA2", "PPLA3") if self.country_code == "CN" else ("PPLC", "PPLA")
        return self.feature_code in seats or self.population >= CITY_POPULATION

    def lies_in(self, region: str) -> bool:
        return any(fold(each).startswith(region) for each in (self.country, self.admin1, self.admin2))


class _Places(BaseModel):
    results: list[Place] = []


def find(words: str, url: str) -> Place:
    """Never a place outside the region that was named, nor a small one unless its region was."""
    found = _PROVINCE.fullmatch(" ".join(fold(words).split()))
    assert found
    province, rest = found[1] or "", found[2].strip()
    if not rest:
        raise Refusal(f"{words}的哪个城市？写上城市名再查。")
    small = None
    for name, region in _readings(rest):
        fitting = [each for each in _named(name, url) if each.lies_in(province) and each.lies_in(region)]
        if not fitting:
            continue
        best = max(fitting, key=lambda it: (_bare(it.name) == name, it.is_well_known, it.population))
        is_whole = name == _bare(rest)
        if best.is_well_known or region or (province and is_whole):
            return best
        small = best if is_whole else small
    if small:
        region = small.admin1 or small.country
        spelled = f"{words}, {region}" if rest.isascii() else f"{region}{words}"
        raise Refusal(f"只找到一个小地方：{small.full_name}。是它就写“{spelled}”；国外的城市可以写英文名。")
    raise Refusal(f"没找到“{words}”这个地方。写城市名试试，例如：杭州天气；国外的城市可以写英文名。")


def _bare(name: str) -> str:
    return _RANK.sub("", fold(name))


def _readings(text: str) -> Iterator[tuple[str, str]]:
    """A name with the region that it must lie in, likeliest first."""
    yield _bare(text), ""
    if text.isascii():
        if parts := re.fullmatch("(.+?) ?, ?(.+)|(.+) (.+)", text):
            yield parts[1] or parts[3], parts[2] or parts[4]
        return
    for cut in range(2, min(len(text) - 1, 6)):
        yield _bare(text[cut:]), _bare(text[:cut])  # 日本东京
        yield text[:cut], ""  # 宁波鄞州区


def _named(name: str, url: str) -> list[Place]:
    """A place is listed under one spelling only: 杭州, 丽江市, 凤凰县 or 東京."""
    if name.isascii():
        language, spellings = "en", [name]
    else:
        language = "zh"
        spellings = [name, f"{name}市", f"{name}县", traditional(name), f"{traditional(name)}市"]
    ask = partial(json_api.get, SERVICE, _Places, f"{url}/v1/search")
    answers = [
        in_background("place", partial(ask, {"name": each, "count": 30, "language": language}))
        for each in dict.fromkeys(spellings)
    ]
    return [
        place
        for answer in answers
        for place in answer.result().results
        # A loose match is another place, but a listed name may be untranslated or have its accents.
        if place.feature_code.startswith("PPL")
        and (name.isascii() or place.name.isascii() or fold(place.name).startswith(name))
    ]
