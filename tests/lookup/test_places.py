import pytest

from kairos.errors import Refusal
from kairos.lookup.places import find


def test_a_name_means_the_best_known_place_within_the_region_that_was_named(lookup):
    expected = {
        "丽江市（云南）": ["丽江", "云南省丽江市", "中国云南丽江古城区", "麗江"],
        "丽江（湖南）": ["湖南丽江"],
        "深圳（广东）": ["广东深圳", "广东省深圳市南山区", "深圳南山"],
        "東京（日本）": ["东京", "日本东京"],
        "倫敦（英国 英格兰）": ["伦敦"],
        "伦敦（加拿大 安大略）": ["加拿大伦敦"],
        "凤凰县（湖南）": ["凤凰"],
        "阳朔（广西）": ["广西阳朔", "广西壮族自治区阳朔县"],
        "吉林市": ["吉林市", "吉林省吉林市"],
        "呼和浩特（内蒙古）": ["内蒙古呼和浩特新城区"],
        "北京": ["北京市朝阳区", "北京朝阳"],
        "开罗（美国 伊利诺伊州）": ["伊利诺伊州开罗"],
        "Bath（United Kingdom England）": ["Bath, England", "bath england"],
    }
    for place, wordings in expected.items():
        assert {each: find(each, lookup.url).full_name for each in wordings} == dict.fromkeys(wordings, place)


@pytest.mark.parametrize(
    ("words", "question"),
    [
        ("广东", "哪个城市"),
        ("阳朔", "是它就写“广西阳朔”"),
        ("开罗", "英文名"),
        ("Bath", "Bath, England"),
        ("云南深圳", "没找到"),
        ("日本", "没找到"),
    ],
)
def test_a_namesake_is_never_passed_off_as_the_place(lookup, words, question):
    with pytest.raises(Refusal, match=question):
        find(words, lookup.url)
